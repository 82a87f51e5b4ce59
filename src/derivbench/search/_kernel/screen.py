"""Cheap upper bounds on cosines, which rule out nearly all pairs before any is computed exactly.

An int8 product screens first; `codes.py` proves its bound. Where too many pairs pass, an int16
product takes over, and then float32 BLAS, whose whole error is `slack`. A CPU without an int8 dot
product uses only the last. Either way a pair is skipped only if it provably cannot matter.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from derivbench.compute.compiled import (
    address,
    allocation_free,
    copy_bytes,
    float_at,
    frozen,
    inlined,
    prefetch,
)
from derivbench.compute.memory import aligned
from derivbench.search._kernel import simd
from derivbench.search._kernel.codes import (
    Coded,
    Frame,
    encode,
    encode_finely,
    fetch,
    frame_of,
    slack,
)
from derivbench.search._kernel.simd import (
    PANEL,
    STRIP,
    int8_bounds,
    int16_bounds,
    lowest_bit,
    reaching,
)

WORTHWHILE = 28
"""A screen pays while it leaves under one pair in this many to compute exactly."""
NO_PRODUCT = np.empty((0, 0), np.float32)


class Tile(NamedTuple):
    """Left rows [top, bottom) against right rows [first, last); `first` starts a panel."""

    top: int
    bottom: int
    first: int
    last: int
    product: np.ndarray  # float32 [bottom - top, whole panels], or NO_PRODUCT to use the codes


class Hits(NamedTuple):
    """Room for the pairs of one panel that pass, with their upper bounds."""

    left: np.ndarray
    right: np.ndarray
    upper: np.ndarray
    strip: np.ndarray  # the bounds of one integer product
    gates: np.ndarray  # the panel's, less the slack of float32


def room(rows: int) -> Hits:
    left, right, upper = (np.empty(rows * PANEL, kind) for kind in (np.int32, np.int32, np.float32))
    floats = aligned(STRIP + 1, PANEL, np.float32)
    return Hits(left, right, upper, floats[:STRIP], floats[STRIP])


@allocation_free
def passing(
    left: Coded,
    right: Coded,
    tile: Tile,
    column: int,
    bottom: int,
    matrix: np.ndarray,
    left_gates: np.ndarray,
    right_gates: np.ndarray,
    hits: Hits,
) -> int:
    """List the pairs of the panel at `column` whose bound reaches either of their two gates.

    Left rows end at `bottom`, and `right_gates` holds the panel's 64. Returns the number of hits.
    """
    inside, margin = present(tile, column), margin_of(tile, matrix.shape[1])
    count = fetched = 0
    for j in range(PANEL):
        hits.gates[j] = right_gates[j] - margin
    for top in range(tile.top, bottom, STRIP):
        start, stride = bounds(left, right, tile, top, column, hits)
        for i in range(top, min(top + STRIP, bottom)):
            line = start + (i - top) * stride
            mask = reaching(line, left_gates[i] - margin, address(hits.gates, 0)) & inside
            if mask and count < 256:  # the rows arrive while the other strips are multiplied
                fetch(matrix, left.rows[i])
            while mask:
                j = lowest_bit(mask)
                if not fetched >> j & 1:
                    fetch(matrix, right.rows[column + j])
                mask, fetched = mask & mask - 1, fetched | 1 << j
                hits.left[count], hits.right[count] = i, column + j
                hits.upper[count] = float_at(line + 4 * j) + margin
                count += 1
    return count


@inlined
def bounds(
    left: Coded, right: Coded, tile: Tile, top: int, column: int, hits: Hits
) -> tuple[int, int]:
    """The address and the stride of a strip's bounds against one panel, less the tile's margin."""
    if tile.product.size:
        start = address(tile.product, top - tile.top) + 4 * (column - tile.first)
        return start, tile.product.strides[0]
    row, panel, steps = top - left.first, (column - right.first) // PANEL, left.codes.shape[1] // 4
    codes, terms = address(left.codes, row), address(left.terms, row)
    others, other_terms = address(right.codes, panel), address(right.terms, panel)
    for line in range(4):  # the next panel, a little with each strip
        prefetch(address(right.codes, panel + 1) + 64 * (4 * ((top - tile.top) // STRIP) + line))
    if left.fine:
        int16_bounds(codes, terms, others, other_terms, steps, address(hits.strip, 0))
    else:
        int8_bounds(codes, terms, others, other_terms, steps, address(hits.strip, 0))
    return address(hits.strip, 0), 4 * PANEL


@inlined
def margin_of(tile: Tile, size: int) -> np.float32:
    return np.float32(slack(size) if tile.product.size else 0)


@inlined
def present(tile: Tile, column: int) -> int:
    """A mask of the panel's columns that lie inside the tile."""
    return -1 if tile.last - column >= PANEL else (1 << (tile.last - column)) - 1


class Screen:
    """Runs each tile through the cheapest product that still pays."""

    PATIENCE = 8  # tiles before a product that did not pay gets another try
    COLUMNS = 9 * PANEL  # of one float32 product; a power of two would crowd the cache's sets

    def __init__(
        self,
        left_matrix: np.ndarray,
        left: Coded,
        right_matrix: np.ndarray,
        right: Coded,
        frame: Frame | None,
    ) -> None:
        self._matrices, self._coded, self._frame = (left_matrix, right_matrix), (left, right), frame
        self._waits = [0, 0]  # threads may race on these; they affect speed only

    def run(self, visit: Callable[[Coded, Coded, Tile], int], rows: slice, columns: slice) -> None:
        """`visit` works through a tile, and returns the column at which it gave up or ended."""
        (queries, candidates), (left, right), first = self._matrices, self._coded, columns.start
        for fine in (False, True):
            self._waits[fine] -= 1
            if self._frame is None or self._waits[fine] >= 0:
                continue
            if fine:
                rest = slice(first, columns.stop)
                left = encode_finely(queries, left.rows, rows, self._frame, right=False)
                right = encode_finely(candidates, right.rows, rest, self._frame, right=True)
            first = visit(left, right, Tile(rows.start, rows.stop, first, columns.stop, NO_PRODUCT))
            if first >= columns.stop:
                return
            self._waits[fine] = self.PATIENCE
        block = queries[left.rows[rows]]
        for start in range(first, columns.stop, self.COLUMNS):
            stop = min(start + self.COLUMNS, columns.stop)
            chosen = np.resize(right.rows[start:stop], -(-(stop - start) // PANEL) * PANEL)
            product = block @ candidates[chosen].T
            visit(left, right, Tile(rows.start, rows.stop, start, stop, product))


class Enclosure:
    """Tight bounds on the cosines of a few vectors with any rows of a matrix."""

    def __init__(self, vectors: np.ndarray, matrix: np.ndarray, frame: Frame | None) -> None:
        self._vectors, self._matrix = frozen(vectors, np.float32), frozen(matrix, np.float32)
        self._frame = frame
        if frame:
            self._left = _all_finely(self._vectors, np.arange(len(vectors)), frame, right=False)

    def __call__(self, rows: np.ndarray) -> tuple[np.ndarray, float]:
        """For whole panels: the upper bounds [vector, row], and how far below the lower lie."""
        if not self._frame:
            margin = slack(self._matrix.shape[1])
            return self._vectors @ self._matrix[rows].T + np.float32(margin), 2 * margin
        right = _all_finely(self._matrix, rows, self._frame, right=True)
        uppers = np.empty((len(self._vectors), len(rows)), np.float32)
        _fill(self._left, right, Tile(0, len(uppers), 0, len(rows), NO_PRODUCT), room(0), uppers)
        return uppers, 2 * float(self._left.radius.max() + right.radius.max())


def _all_finely(matrix: np.ndarray, rows: np.ndarray, frame: Frame, *, right: bool) -> Coded:
    return encode_finely(matrix, rows, slice(0, len(rows)), frame, right=right)


@allocation_free
def _fill(left: Coded, right: Coded, tile: Tile, hits: Hits, uppers: np.ndarray) -> None:
    for column in range(0, tile.last, PANEL):
        for top in range(0, tile.bottom, STRIP):
            start, stride = bounds(left, right, tile, top, column, hits)
            for i in range(top, min(top + STRIP, tile.bottom)):
                copy_bytes(address(uppers, i) + 4 * column, start + (i - top) * stride, 4 * PANEL)


def frame_for(matrix: np.ndarray, rows: np.ndarray) -> Frame | None:
    """None where codes are of no use."""
    return frame_of(matrix, rows) if int8_works() else None


@cache
def int8_works() -> bool:
    """Whether the CPU has an int8 dot product, and gets the most extreme one right.

    An emulated instruction that saturates would break the bound silently.
    """
    if not simd.INT8_LANES:
        return False
    signs = frozen(np.array([[1 / 8], [-1 / 8]]) * np.ones(64), np.float32)
    frame, rows = Frame(np.zeros(64, np.float32), 1e4), np.arange(2)
    left, right = (encode(signs, rows, frame, right=side) for side in (False, True))
    tile = Tile(0, 2, 0, 2, NO_PRODUCT)
    hits, open_gates = room(2), np.full(PANEL, -np.inf, np.float32)
    count = passing(left, right, tile, 0, 2, signs, open_gates, open_gates, hits)
    return count == 4 and bool(np.allclose(hits.upper[:4], [1, -1, -1, 1], atol=1e-3))
