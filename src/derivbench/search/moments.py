"""The mean and spread of a vector's distances to all rows, without visiting the rows."""

import math

import numpy as np

from derivbench import blas, cpus
from derivbench.compiled import kernel
from derivbench.search.cosine import cosines


class Moments:
    """Over rows y, the sum of x.y is x.(Σ y), and the sum of (x.y)² is |R x|² for RᵀR = Σ y yᵀ."""

    def __init__(self, unit: np.ndarray, rows: np.ndarray) -> None:
        self._count = len(rows)
        total, scatter = np.zeros(unit.shape[1]), np.zeros((unit.shape[1],) * 2)
        with blas.single_threaded():
            for span in cpus.spans(len(rows), 1024):
                block = unit[rows[span]].astype(np.float64)
                total += block.sum(axis=0)
                scatter += block.T @ block
            values, vectors = np.linalg.eigh(scatter)
        factors = np.vstack([total, (vectors * np.sqrt(values.clip(min=0))).T])
        # Two float32 parts keep the precision, and let `cosines` give equal rows equal values.
        self._high = factors.astype(np.float32)
        self._low = (factors - self._high).astype(np.float32)

    def of(self, vectors: np.ndarray, members: bool = False) -> np.ndarray:
        """Means and standard deviations. A member's distance to itself does not count."""
        products = cosines(vectors, self._high) + cosines(vectors, self._low)
        count = max(self._count - members, 1)
        mean = (products[:, 0] - members) / count
        variance = (np.square(products[:, 1:]).sum(axis=1) - members) / count - mean**2
        return np.stack([1 - mean, np.sqrt(variance.clip(min=1e-12))])


@kernel
def tails(distances: np.ndarray, queries: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """1 − P(Dx > d) · P(Dy > d), in a form that keeps near neighbors apart."""
    keys = np.empty(distances.shape)
    for i in range(distances.shape[0]):
        for j in range(distances.shape[1]):
            x = math.erfc((queries[0, i] - distances[i, j]) / queries[1, i] / math.sqrt(2)) / 2
            y = (
                math.erfc((candidates[0, j] - distances[i, j]) / candidates[1, j] / math.sqrt(2))
                / 2
            )
            keys[i, j] = x + y * (1 - x)
    return keys
