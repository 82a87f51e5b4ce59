"""Exact nearest neighbors of every row of a matrix."""

import numpy as np

from derivbench.compute import cpus
from derivbench.config.errors import InputError
from derivbench.search._kernel.neighbor_scan import within
from derivbench.search.table import Neighbors
from derivbench.spaces.unit import to_unit

__all__ = ["Neighbors", "nearest_neighbors"]


def nearest_neighbors(matrix: np.ndarray, k: int, threads: int | None = None) -> Neighbors:
    """Exact cosine neighbors of every row among the other rows: `(indices, cosines)`, best first.

    Ties go to the lower row. With fewer than k other rows, there are that many columns.
    """
    matrix = np.asarray(matrix)
    if matrix.ndim != 2 or not matrix.shape[1] or matrix.dtype.kind not in "fiub":
        raise InputError(f"expected a matrix of numbers, not {matrix.dtype} {matrix.shape}")
    if k < 1:
        raise InputError(f"k must be at least 1, not {k}")
    threads = cpus.usable(threads)
    unit, lengths = to_unit(matrix, threads)
    if not np.isfinite(lengths).all():
        raise InputError(f"row {np.argmin(np.isfinite(lengths))} holds a NaN or an infinity")
    if len(unit) < 2:
        return Neighbors(np.empty((len(unit), 0), np.int32), np.empty((len(unit), 0)))
    return within(unit, np.arange(len(unit)), min(k, len(unit) - 1), threads)
