"""Ridge regression with many outputs, whose penalty is chosen by leave-one-out error."""

from typing import NamedTuple

import numpy as np

PENALTIES = np.logspace(-2, 3, 11)


class Map(NamedTuple):
    weights: np.ndarray
    intercept: np.ndarray

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights + self.intercept


def fit(inputs: np.ndarray, targets: np.ndarray) -> Map:
    """One decomposition serves all penalties. Importing scikit-learn would take longer."""
    x = inputs - inputs.mean(axis=0)
    y = targets - targets.mean(axis=0)
    wide = len(x) < x.shape[1]
    values, vectors = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    nonzero = values > 1e-10
    values, vectors = values[nonzero], vectors[:, nonzero]
    basis = vectors if wide else x @ (vectors / np.sqrt(values))
    projected = basis.T @ y

    def error(penalty: float) -> float:
        kept = values / (values + penalty)
        squares = np.square(y - basis @ (kept[:, None] * projected)).sum(axis=1)
        leverage = 1 / len(x) + np.square(basis) @ kept
        return float((squares / np.maximum(1 - leverage, 1e-9) ** 2).sum())

    penalty = min(PENALTIES[::-1], key=error)
    weights = (x.T @ basis) @ (projected / (values + penalty)[:, None])
    return Map(weights, targets.mean(axis=0) - inputs.mean(axis=0) @ weights)
