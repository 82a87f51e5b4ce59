"""Does a vector look like a derived word of this pattern, whatever its base?"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.special import expit

from derivbench.methods.ranking.views import Views, kernel

RANDOM_WORDS = 2000
SHARPNESS = 2.0
MOST = {"answers": 400, "wrong": 600, "bases": 200, "random": 100}  # in the kernel classifier
SHARED_PAIRS = 3000


def logistic(
    positive: np.ndarray, negative: np.ndarray, ratio: float, penalty: float
) -> np.ndarray:
    """Weights and intercept. The negatives together weigh `ratio` times the positives."""
    inputs = np.vstack([positive, negative])
    labels = (np.arange(len(inputs)) < len(positive)).astype(np.float32)
    weights = labels + (1 - labels) * np.float32(ratio * len(positive) / max(len(negative), 1))

    def loss(model: np.ndarray) -> tuple[float, np.ndarray]:
        slope = model[:-1].astype(np.float32)
        logits = inputs @ slope + np.float32(model[-1])
        errors = weights * (expit(logits) - labels)
        value = weights @ (np.logaddexp(0, logits) - labels * logits) + penalty / 2 * slope @ slope
        return float(value), np.append(errors @ inputs + penalty * slope, errors.sum()).astype(
            float
        )

    start = np.zeros(inputs.shape[1] + 1)
    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 25}).x.astype(
        np.float32
    )


class Classifiers:
    """Three views of the question. `wrong` holds the wrong neighbors of each pair's prediction."""

    def __init__(
        self,
        views: Views,
        pairs: list[np.ndarray],
        wrong: list[np.ndarray],
        random: np.random.Generator,
    ) -> None:
        def some(rows: np.ndarray, most: int) -> np.ndarray:
            return random.permutation(rows[rows >= 0])[:most]

        anyone = some(np.flatnonzero(views.space.geometry.groups >= 0), RANDOM_WORDS)
        background = views.white(anyone)
        answers = some(np.concatenate(pairs)[:, 1], SHARED_PAIRS)
        confusers = some(np.concatenate(wrong)[:, :12], 3 * len(answers))
        self.shared = logistic(views.white(answers), views.white(confusers), 4, 1)
        """Any pattern's answers against their wrong neighbors, such as inflected forms."""
        self.linear = {}
        """The pattern's answers against random words."""
        self.kernel = {}
        """The pattern's answers against its wrong neighbors and its bases: rows, and weights."""
        for pattern, own in enumerate(pairs):
            if len(own):
                others = background[~np.isin(anyone, own[:, 1])]
                self.linear[pattern] = logistic(views.white(own[:, 1]), others, 3, 0.3)
                positive = np.unique(some(own[:, 1], MOST["answers"]))
                negative = [
                    some(wrong[pattern][:, [0, 2, 6, 15]], MOST["wrong"]),
                    some(own[:, 0], MOST["bases"]),
                    anyone[: MOST["random"]],
                ]
                rows = np.r_[positive, np.setdiff1d(np.concatenate(negative), own[:, 1])]
                half = views.half(rows)
                gram = kernel(half, half, SHARPNESS)
                gram[np.diag_indices_from(gram)] += 0.3
                labels = (np.arange(len(rows)) < len(positive)).astype(np.float32)
                order = np.argsort(rows)
                self.kernel[pattern] = rows[order], _solve(gram, labels)[order]


def _solve(gram: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return cho_solve(cho_factor(gram.T, overwrite_a=True, check_finite=False), labels)


class PatternClassifiers:
    def __init__(self, whole: Classifiers, views: Views, pattern: int) -> None:
        self._linear = np.column_stack([whole.linear[pattern], whole.shared])
        self._rows, self._weights = whole.kernel[pattern]
        self._support = views.half(self._rows)

    def logits(self, white: np.ndarray) -> np.ndarray:
        return white @ self._linear[:-1] + self._linear[-1]

    def kernel(self, rows: np.ndarray, half: np.ndarray) -> np.ndarray:
        """A word gets no vote from itself, so none is favoured or struck out by its identity."""
        places = np.searchsorted(self._rows, rows).clip(max=len(self._rows) - 1)
        own = self._weights[places] * (self._rows[places] == rows)
        return kernel(half, self._support, SHARPNESS) @ self._weights - own
