"""A softmax over each list of candidates, fitted by Newton's method in float64.

The penalised loss is strictly convex, so it has one minimum, and every machine finds that one.
"""

import numpy as np
from scipy.special import log_softmax

MOST_STEPS = 50
TOLERANCE = 1e-4  # on the loss that a further step would still gain


def fit(
    terms: np.ndarray, offsets: np.ndarray, list_weights: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """The weights w under which offsets + terms · w makes each list's first candidate likely.

    `terms` is [list, candidate, term]. An offset of minus infinity marks an empty place. The loss
    is the weighted sum of the lists' negative log probabilities, plus Σ penalty · w² / 2.
    """

    def loss_at(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_chances = log_softmax(offsets + terms @ weights, axis=1)
        loss = penalties @ weights**2 / 2 - list_weights @ log_chances[:, 0]
        return loss, np.exp(log_chances)

    weights = np.zeros(terms.shape[2])
    loss, chances = loss_at(weights)
    for _ in range(MOST_STEPS):
        expected = (chances[:, None] @ terms)[:, 0]
        gradient = list_weights @ (expected - terms[:, 0]) + penalties * weights
        curvature = _covariance(terms, expected, chances * list_weights[:, None])
        step = np.linalg.solve(curvature + np.diag(penalties), gradient)
        if gradient @ step / 2 < TOLERANCE:
            return weights - step
        new_loss, chances = loss_at(weights - step)
        while new_loss > loss:
            step /= 2
            new_loss, chances = loss_at(weights - step)
        weights, loss = weights - step, new_loss
    return weights


def _covariance(terms: np.ndarray, expected: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Of the terms within the lists, a few lists at a time so that they stay in the cache."""
    size = terms.shape[2]
    total = np.zeros((size, size))
    for start in range(0, len(terms), 16):
        some = slice(start, start + 16)
        deviations = terms[some] - expected[some, None]
        deviations *= np.sqrt(shares[some, :, None])
        flat = deviations.reshape(-1, size)
        total += flat.T @ flat
    return total
