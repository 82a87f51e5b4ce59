"""Scaling rows to unit length."""

import numpy as np

from derivbench.compute import cpus
from derivbench.compute.compiled import frozen, kernel


def to_unit(vectors: np.ndarray, threads: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """The rows as float32 at unit length, and their former lengths. Zero rows stay zero."""
    unit, lengths = np.empty(vectors.shape, np.float32), np.empty(len(vectors))
    kind = np.float32 if vectors.dtype == np.float32 else np.float64

    def scale(span: slice) -> None:
        _scale(frozen(vectors[span], kind), unit[span], lengths[span])

    spans = cpus.spans(len(vectors), (1 << 19) // vectors.shape[1] + 1)
    list(cpus.in_order(scale, spans, threads))
    return unit, lengths


@kernel
def _scale(vectors: np.ndarray, unit: np.ndarray, lengths: np.ndarray) -> None:
    last = len(vectors) - 1
    for first in range(0, len(vectors), 4):
        # Each sum runs in order, so that all CPUs get the same bits. Four rows share the wait.
        rows = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        a, b, c, d = vectors[rows[0]], vectors[rows[1]], vectors[rows[2]], vectors[rows[3]]
        sums = 0.0, 0.0, 0.0, 0.0
        for n in range(len(a)):
            sums = (
                sums[0] + np.float64(a[n]) ** 2,
                sums[1] + np.float64(b[n]) ** 2,
                sums[2] + np.float64(c[n]) ** 2,
                sums[3] + np.float64(d[n]) ** 2,
            )
        for i, total in zip(rows, sums):  # noqa: B905  (Numba has no `strict`)
            lengths[i] = np.sqrt(total)
            divisor = lengths[i] if total > 0 else 1.0
            for n in range(len(a)):
                unit[i, n] = vectors[i, n] / divisor
