"""What readers yield."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from derivbench.compute import cpus
from derivbench.config import limits
from derivbench.config.errors import InputError

BYTES = 4 << 20


class Chunk(NamedTuple):
    words: Sequence[str]
    vectors: np.ndarray
    rows: Sequence[int] | None = None
    """Each word's row in `vectors`, ascending, where several words may share one."""


def spans(rows: int, dimensions: int) -> list[slice]:
    return cpus.spans(rows, BYTES // (4 * dimensions) + 1)


def from_matrix(
    source: object, words: Sequence[str], matrix: np.ndarray, rows: np.ndarray | None = None
) -> Iterator[Chunk]:
    check_matrix(source, matrix)
    if rows is None and len(words) != len(matrix):
        raise InputError(f"{source}: {len(matrix):,} vectors, but {len(words):,} words")
    for span in spans(*matrix.shape):
        if rows is None:
            yield Chunk(words[span], matrix[span])
        else:
            first, last = np.searchsorted(rows, [span.start, span.stop])
            yield Chunk(words[first:last], matrix[span], (rows[first:last] - span.start).tolist())


def check_matrix(source: object, matrix: np.ndarray) -> None:
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiu":
        raise InputError(
            f"{source}: expected a matrix of numbers, not {matrix.dtype} {matrix.shape}"
        )
    limits.check_shape(source, *matrix.shape)


def check_count(source: object, claimed: int, found: int, where: str) -> None:
    """Published files are often off by one, from counting the header or an end-of-sentence word."""
    if found < claimed - 1:
        raise InputError(
            f"{source}: ends at {where} after {found:,} of {claimed:,} vectors; it is cut off, "
            "so get it again"
        )
    if found > claimed + 1:
        raise InputError(f"{source}: goes on at {where}, past its header's {claimed:,} vectors")
