"""Predicting a derived word's whitened vector, by least squares:

the mean of the pattern's derived words
+ (base − the mean of its bases) · a matrix that all patterns share
+ a smooth BestAdd: what these two terms miss in the training pairs with similar bases
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from derivbench.methods.ranking.whitening import Whitened

LEAST_RETAINED = 0.35
"""Least squares keeps less of a base in a noisy space, but the search then loses sight of it."""
MATRIX_PENALTY = 10.0
EXEMPLAR_PENALTY = 1.5
SHARPNESS = 1.5


class SharedMap:
    """What of a base survives derivation, learned from all patterns. Small ones gain most.

    The matrix is a multiple of the identity, `retained`, plus a `correction` that shrinks to zero.
    """

    def __init__(self, view: Whitened, pairs: list[np.ndarray]) -> None:
        identity = np.eye(view.unit.shape[1])
        scatter, cross = np.zeros_like(identity), np.zeros_like(identity)
        for rows in filter(len, pairs):
            bases, derived = view.unit[rows.T].astype(np.float64)
            bases -= bases.mean(axis=0)
            scatter += bases.T @ bases
            cross += bases.T @ derived
        self.retained = float(np.trace(cross) + 1) / float(np.trace(scatter) + 1)
        self.correction = ridge_solve(scatter, cross - self.retained * scatter, MATRIX_PENALTY)
        self.matrix = self.retained * identity + self.correction


class Prediction(NamedTuple):
    """For some bases of one pattern."""

    bases: np.ndarray  # rows
    vectors: np.ndarray
    exemplar_weights: np.ndarray  # [base, training pair]

    def take(self, chosen: slice | np.ndarray) -> "Prediction":
        return Prediction(*(array[chosen] for array in self))


def predict(view: Whitened, shared: SharedMap, pairs: np.ndarray, rows: np.ndarray) -> Prediction:
    """From one pattern's `pairs`, [pair, (base, derived)], for the bases in `rows`."""
    known_bases, known_derived = view.unit[pairs.T].astype(np.float64)
    bases = view.unit[rows].astype(np.float64)
    # Kernel ridge regression gives each training pair a weight, by its base.
    among_known = np.exp(SHARPNESS * (known_bases @ known_bases.T - 1))
    to_known = np.exp(SHARPNESS * (known_bases @ bases.T - 1))
    weights = ridge_solve(among_known, to_known, EXEMPLAR_PENALTY).T
    centered = bases - known_bases.mean(axis=0)
    shared_term = max(shared.retained, LEAST_RETAINED) * centered + centered @ shared.correction
    vectors = known_derived.mean(axis=0) + shared_term + weights @ residuals(view, shared, pairs)
    return Prediction(rows, vectors.astype(np.float32), weights.astype(np.float32))


def residuals(view: Whitened, shared: SharedMap, pairs: np.ndarray) -> np.ndarray:
    """What the means and the shared matrix miss of each pair's derived word."""
    bases, derived = view.unit[pairs.T].astype(np.float64)
    missed = derived - bases @ shared.matrix
    return missed - missed.mean(axis=0)


def ridge_solve(scatter: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    ridged = scatter + penalty * np.eye(len(scatter))
    return cho_solve(cho_factor(ridged, check_finite=False), targets, check_finite=False)
