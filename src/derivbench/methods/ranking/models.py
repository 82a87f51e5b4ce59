"""What the features need to know about the training pairs. All of it has a closed form."""

from typing import NamedTuple

import numpy as np

from derivbench.methods.ranking import prediction
from derivbench.methods.ranking.whitening import Whitened, normalised

MOST_OFFSETS = 200
OTHER_BASES = 400
CONFUSED_WITH = 6  # neighbors of a word
SPREAD_PAIRS = 1000
SPREAD_PENALTY = 0.3


class Models:
    """What the patterns share. `pairs` holds each pattern's rows [pair, (base, derived)]."""

    def __init__(self, view: Whitened, pairs: list[np.ndarray]) -> None:
        self.view, self.pairs = view, pairs
        self.shared = prediction.SharedMap(view, pairs)
        pooled = np.concatenate(pairs)
        some = pooled[:: len(pooled) // SPREAD_PAIRS + 1]
        some_bases = pooled[:: len(pooled) // (10 * OTHER_BASES) + 1, 0]
        self.bases = np.unique(some_bases).astype(np.int32)
        self.base_vectors = view.unit[self.bases]
        neighbors = view.neighbors[some.ravel()][:, :4:3]  # the first and the fourth
        words = view.unit[np.append(some[:, 1], neighbors[neighbors >= 0])].astype(np.float64)
        words -= words.mean(axis=0)
        size = words.shape[1]
        spread = words.T @ words / len(words)
        self.precision = prediction.ridge_solve(spread, np.eye(size), SPREAD_PENALTY / size)
        """The inverse covariance of derived words and of the words that they are confused with."""

    def predict(self, pattern: int, bases: np.ndarray) -> prediction.Prediction:
        return prediction.predict(self.view, self.shared, self.pairs[pattern], bases)


class Trend(NamedTuple):
    """How a derived word's frequency or oddness follows from its base's."""

    slope: float
    intercept: float
    deviation: float

    @staticmethod
    def of(values: np.ndarray, pairs: np.ndarray) -> "Trend":
        """The constants keep a handful of pairs from giving a steep or a narrow trend."""
        base, derived = values[pairs.T]
        centered = base - base.mean()
        slope = centered @ derived / (centered @ centered + 2)
        rest = derived - slope * base
        return Trend(slope, rest.mean(), np.sqrt(rest.var() + 1 / len(pairs)))

    def surprise(self, base: np.ndarray, derived: np.ndarray) -> np.ndarray:
        return (derived - self.slope * base - self.intercept) / self.deviation


class Pattern:
    """One pattern's models. They are quick to make, and too large to keep for every pattern."""

    def __init__(self, models: Models, pattern: int) -> None:
        self.models = models
        self.view = view = models.view
        self.pairs = pairs = models.pairs[pattern].astype(np.int32)
        bases, self.derived = view.unit[pairs.T]
        self.base_mean, self.derived_mean = bases.mean(axis=0), self.derived.mean(axis=0)
        self.residuals = prediction.residuals(view, models.shared, pairs).astype(np.float32)
        self.offsets = normalised(self.derived - bases)[:MOST_OFFSETS]
        likeness = models.base_vectors @ self.base_mean
        self.other_base_rows = models.bases[np.argsort(-likeness, kind="stable")[:OTHER_BASES]]
        self.other_bases = normalised(view.unit[self.other_base_rows] - self.base_mean)
        self.discriminants = np.array([self._discriminant(side) for side in pairs.T])
        """Fisher's directions from the bases' neighbors, and from their own, to derived words."""
        typical = self.discriminate(self.derived, np.full(len(pairs), 1 / max(len(pairs) - 1, 1)))
        # Patterns share the network's weights, so their scores are put on one scale.
        self.typical = typical.mean(axis=0)
        self.typical_spread = typical.std(axis=0) + 1

    def unlike_a_base(self, words: np.ndarray) -> np.ndarray:
        """From 0 for the pattern's usual base to 1 for its usual derived word, and beyond."""
        step = self.derived_mean - self.base_mean
        direction = (self.models.precision @ step).astype(np.float32)
        along = words @ direction - self.base_mean @ direction
        return np.maximum(along / (step @ direction + 1e-6), 0)

    def _discriminant(self, words: np.ndarray) -> np.ndarray:
        neighbors = self.view.neighbors[words, :CONFUSED_WITH]
        others = neighbors[(neighbors >= 0) & ~np.isin(neighbors, self.pairs[:, 1])]
        others_mean = self.view.unit[others].sum(axis=0) / max(len(others), 1)
        return self.models.precision @ (self.derived_mean - others_mean)

    def discriminate(self, words: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Both discriminants' scores, [word, 2].

        `shares` is each word's weight in the mean of the derived words, relative to all the other
        words' weight. That much of its pull on the directions is taken back.
        """
        scores = words @ self.discriminants.T.astype(np.float32)
        known = shares > 0
        pull = (words[known] @ self.models.precision) * (words[known] - self.derived_mean)
        scores[known] -= (shares[known] * pull.sum(axis=1))[:, None]
        return scores
