"""The mean and spread of a vector's distances to all rows, without visiting the rows."""

import numpy as np

from derivbench.compute import blas, cpus
from derivbench.search.cosine import cosines


class Moments:
    """Over rows y, the sum of x.y is x.(Σ y), and the sum of (x.y)² is |R x|² for RᵀR = Σ y yᵀ."""

    def __init__(self, unit: np.ndarray, rows: np.ndarray) -> None:
        self._unit, self._rows = unit, rows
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

    def of_members(self, threads: int) -> np.ndarray:
        def part(span: slice) -> np.ndarray:
            return self.of(self._unit[self._rows[span]], members=True)

        spans = cpus.spans(len(self._rows), (1 << 17) // self._unit.shape[1] + 1)
        return np.hstack(list(cpus.in_order(part, spans, min(threads, 16))))

    def of(self, vectors: np.ndarray, members: bool = False) -> np.ndarray:
        """Means and standard deviations. A member's distance to itself does not count."""
        products = cosines(vectors, self._high) + cosines(vectors, self._low)
        count = max(len(self._rows) - members, 1)
        mean = (products[:, 0] - members) / count
        variance = (np.square(products[:, 1:]).sum(axis=1) - members) / count - mean**2
        return np.stack([1 - mean, np.sqrt(variance.clip(min=1e-12))])
