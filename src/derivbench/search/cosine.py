"""The cosine that every result is defined by: one fixed-order float64 sum over float32 rows."""

import numpy as np

from derivbench.compute.compiled import (
    address,
    allocation_free,
    copy_bytes,
    fetch,
    frozen,
    inlined,
    kernel,
)
from derivbench.search._kernel.exact import exact_dot, exact_dots_4x3

AHEAD = 6  # scattered rows that are on their way from memory
LONG = 32  # places of a list in which moving a block beats moving one entry at a time


@inlined
def cosine(left: np.ndarray, i: int, right: np.ndarray, j: int) -> float:
    return exact_dot(address(left, i), address(right, j), left.shape[1])[0]


def cosines(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right.T` for unit rows. Unlike with BLAS, equal rows get equal values."""
    if left.shape[1] != right.shape[1]:
        raise ValueError(f"cannot compare {left.shape[1]} with {right.shape[1]} dimensions")
    out = np.empty((len(left), len(right)))
    _all_pairs(frozen(left, np.float32), frozen(right, np.float32), out)
    return out


def cosines_at(queries: np.ndarray, matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The cosine of query i with each of `matrix[rows[i]]`. A row of -1 gives -inf."""
    if queries.shape != (len(rows), matrix.shape[1]) or rows.max(initial=-1) >= len(matrix):
        raise ValueError("the queries and rows do not fit the matrix")
    out = np.empty(rows.shape)
    _chosen(frozen(queries, np.float32), frozen(matrix, np.float32), frozen(rows, np.int32), out)
    return out


def nearest(left: np.ndarray, right: np.ndarray, k: int) -> np.ndarray:
    """For each row of `left`, the k rows of a small matrix with the highest cosine, then by row."""
    best = np.empty((len(left), min(k, len(right))), np.int32)
    step = max(4, (1 << 20) // len(right))
    for start in range(0, len(left), step):
        span = slice(start, start + step)
        _select(cosines(left[span], right), np.full(best[span].shape, np.inf), best[span])
    return best


@inlined
def insert(keys: np.ndarray, rows: np.ndarray, at: int, key: float, row: int) -> None:
    """Offer a row to list `at`, which keeps the lowest keys in order, and ties by row.

    Rows are compared unsigned, so that the -1 of an empty place comes last.
    """
    last = keys.shape[1] - 1
    if key > keys[at, last] or (
        key == keys[at, last] and np.uint32(row) > np.uint32(rows[at, last])
    ):
        return
    place, one = np.uint64(last), np.uint64(1)
    if last > LONG:
        place = _make_room(keys, rows, at, key)
    while place and key <= keys[at, place - one]:
        if key == keys[at, place - one] and np.uint32(row) > np.uint32(rows[at, place - one]):
            break
        keys[at, place], rows[at, place] = keys[at, place - one], rows[at, place - one]
        place -= one
    keys[at, place], rows[at, place] = key, row


@inlined
def _make_room(keys: np.ndarray, rows: np.ndarray, at: int, key: float) -> np.uint64:
    """Move the keys above `key` back by one place, and return the place that they leave."""
    last = keys.shape[1] - 1
    stay = 0
    for place in range(last):  # no branch, so that it runs on whole vectors
        stay += keys[at, place] <= key
    moved = last - stay
    copy_bytes(address(keys, at) + 8 * stay + 8, address(keys, at) + 8 * stay, 8 * moved)
    copy_bytes(address(rows, at) + 4 * stay + 4, address(rows, at) + 4 * stay, 4 * moved)
    return np.uint64(stay)


@allocation_free
def _select(values: np.ndarray, keys: np.ndarray, best: np.ndarray) -> None:
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            if -values[i, j] < keys[i, -1]:
                insert(keys, best, i, -values[i, j], j)


@allocation_free
def _all_pairs(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    height, width = out.shape
    for first in range(0, width, 192):  # a stretch of `right` that stays in the cache
        last = min(first + 192, width)
        for i in range(0, height, 4):
            for j in range(first, last, 3):
                if i + 4 <= height and j + 3 <= last:
                    block = exact_dots_4x3(address(left, i), address(right, j), left.shape[1])
                    for n in range(12):
                        out[i + n // 3, j + n % 3] = block[n]
                else:
                    for a in range(i, min(i + 4, height)):
                        for b in range(j, min(j + 3, last)):
                            out[a, b] = cosine(left, a, right, b)


@kernel
def _chosen(queries: np.ndarray, matrix: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    height, width = rows.shape
    upcoming = rows.reshape(-1)[AHEAD:]
    for i in range(height):
        for j in range(width):
            if i * width + j < len(upcoming):
                fetch(matrix, max(upcoming[i * width + j], 0))
            out[i, j] = cosine(queries, i, matrix, rows[i, j]) if rows[i, j] >= 0 else -np.inf
