"""Cheap upper bounds on cosines, which rule out nearly all pairs before any is computed exactly.

The products form a ladder: int8 on the head, int8 on whole rows, int16, and float32 BLAS, whose
whole error is `slack`. Where too many pairs pass one, the next takes over. A CPU without an int8
product has only the last. Either way a pair is skipped only if it provably cannot matter.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from derivbench.compute.compiled import (
    address,
    allocation_free,
    copy_bytes,
    frozen,
    inlined,
    prefetch,
)
from derivbench.compute.memory import aligned
from derivbench.search._kernel.codes import Coded, encode, fine_frame, uncoded
from derivbench.search._kernel.frames import Frame, Workload, plain_frame, turned_frames
from derivbench.search._kernel.instructions import CHOSEN
from derivbench.search._kernel.product import (
    PANEL,
    START,
    STRIP,
    int8_bounds,
    int16_bounds,
)
from derivbench.search._kernel.rounding import slack

BAND = 32 * STRIP
"""Left rows whose hits are settled together, before the rows fetched for them leave the cache."""
NO_PRODUCT = np.empty((0, 0), np.float32)


class Tile(NamedTuple):
    """Left rows [top, bottom) against right rows [first, last); `first` starts a panel."""

    top: int
    bottom: int
    first: int
    last: int
    product: np.ndarray  # float32 [whole strips, whole panels], or NO_PRODUCT to use the codes


class Hits(NamedTuple):
    """A buffer for the pairs of one panel that pass, and for their exact cosines."""

    left: np.ndarray
    right: np.ndarray
    cosines: np.ndarray
    strip: np.ndarray  # the bounds of one integer product
    gates: np.ndarray  # the panel's, less the slack of float32


def hits_for(rows: int) -> Hits:
    left, right = np.empty((2, rows * PANEL), np.int32)
    floats = aligned(STRIP + 1, PANEL, np.float32)
    return Hits(left, right, np.empty(rows * PANEL), floats[:STRIP], floats[STRIP])


@inlined
def bounds(
    left: Coded, right: Coded, tile: Tile, top: int, column: int, room: np.ndarray
) -> tuple[int, int]:
    """The address and the stride of a strip's bounds against one panel, less the tile's margin.

    Those of an integer product are written to the first STRIP lines of `room`.
    """
    if tile.product.size:
        start = address(tile.product, top - tile.top) + 4 * (column - tile.first)
        return start, tile.product.strides[0]
    row, panel = top - left.first, (column - right.first) // PANEL
    codes, terms = address(left.codes, row), address(left.terms, row)
    panel_codes, panel_terms = address(right.codes, panel), address(right.terms, panel)
    out, layout, term_count = address(room, 0), left.layout, left.terms.shape[1]
    for line in range(4):  # the next panel, a little with each strip
        prefetch(address(right.codes, panel + 1) + 64 * (4 * ((top - tile.top) // STRIP) + line))
    steps, chunk, floats = layout.steps, layout.chunk, START + layout.chunks
    if layout.fine:
        int16_bounds(codes, terms, panel_codes, panel_terms, steps, chunk, floats, term_count, out)
    else:
        int8_bounds(codes, terms, panel_codes, panel_terms, steps, chunk, floats, term_count, out)
    return out, 4 * PANEL


@inlined
def margin_of(tile: Tile, size: int) -> np.float32:
    return np.float32(slack(size) if tile.product.size else 0)


@inlined
def present(tile: Tile, column: int) -> int:
    """A mask of the panel's columns that lie inside the tile."""
    return -1 if tile.last - column >= PANEL else (1 << (tile.last - column)) - 1


def ladder_for(matrix: np.ndarray, rows: np.ndarray, work: Workload | None = None) -> list[Frame]:
    """The frames of the integer products, the cheapest first."""
    if not (CHOSEN and int8_works()):
        return []
    plain = plain_frame(matrix, rows, CHOSEN.packing)
    ladder = [plain]
    if work and work.repays_turning(len(rows), matrix.shape[1]):
        ladder = turned_frames(matrix, rows, plain, work)
    return [*ladder, fine_frame(plain)] if CHOSEN.int16 else ladder


def first_codes(
    matrix: np.ndarray, rows: np.ndarray, ladder: Sequence[Frame], *, right: bool, threads: int = 1
) -> Coded:
    """Only a ladder's first codes are kept, since few tiles need the others."""
    if not ladder:
        return uncoded(rows)
    return encode(matrix, rows, ladder[0], right=right, threads=threads)


class Screen:
    """Runs each tile through the cheapest product that still pays."""

    PATIENCE = 16  # most tiles before a product that did not pay gets another try
    COLUMNS = 9 * PANEL  # of one float32 product; a power of two would crowd the cache's sets

    def __init__(
        self,
        left_matrix: np.ndarray,
        left: Coded,
        right_matrix: np.ndarray,
        right: Coded,
        ladder: Sequence[Frame],
    ) -> None:
        self._left_matrix, self._right_matrix = left_matrix, right_matrix
        self._left, self._right, self._ladder = left, right, ladder
        # Threads may race on these; they affect speed only.
        self._waits, self._pauses = [0] * len(ladder), [0] * len(ladder)

    def run(self, visit: Callable[[Coded, Coded, Tile], int], rows: slice, columns: slice) -> None:
        """`visit` works through a tile, and returns the column at which it gave up or ended."""
        left, right, first = self._left, self._right, columns.start
        for rung, frame in enumerate(self._ladder):
            self._waits[rung] -= 1
            if self._waits[rung] >= 0:
                continue
            if rung:
                rest = slice(first, columns.stop)
                left = encode(self._left_matrix, left.rows, frame, right=False, span=rows)
                right = encode(self._right_matrix, right.rows, frame, right=True, span=rest)
            first = visit(left, right, Tile(rows.start, rows.stop, first, columns.stop, NO_PRODUCT))
            if first >= columns.stop:
                self._pauses[rung] = 0
                return
            self._waits[rung] = self._pauses[rung]
            self._pauses[rung] = min(2 * self._pauses[rung] + 1, self.PATIENCE)
        block = self._left_matrix[_filled(left.rows[rows], STRIP)]
        for start in range(first, columns.stop, self.COLUMNS):
            stop = min(start + self.COLUMNS, columns.stop)
            product = block @ self._right_matrix[in_whole_panels(right.rows[start:stop])].T
            visit(left, right, Tile(rows.start, rows.stop, start, stop, product))


def in_whole_panels(rows: np.ndarray) -> np.ndarray:
    return _filled(rows, PANEL)


def _filled(rows: np.ndarray, group: int) -> np.ndarray:
    """The rows, repeated as far as to fill their last group."""
    return np.resize(rows, len(rows) + -len(rows) % group)


class Enclosure:
    """Tight bounds on the cosines of a few vectors with any rows of a matrix."""

    def __init__(self, vectors: np.ndarray, matrix: np.ndarray, ladder: Sequence[Frame]) -> None:
        self._vectors, self._matrix = frozen(vectors, np.float32), frozen(matrix, np.float32)
        self._frame = next((frame for frame in ladder if frame.fine), None)
        if self._frame:
            self._left = encode(self._vectors, np.arange(len(vectors)), self._frame, right=False)

    def __call__(self, rows: np.ndarray) -> tuple[np.ndarray, float]:
        """For whole panels: the upper bounds [vector, row], and how far below the lower lie."""
        if not self._frame:
            margin = slack(self._matrix.shape[1])
            return self._vectors @ self._matrix[rows].T + np.float32(margin), 2 * margin
        right = encode(self._matrix, rows, self._frame, right=True)
        uppers = all_bounds(self._left, right)
        return uppers, 2 * float(self._left.radius.max() + right.radius.max())


def all_bounds(left: Coded, right: Coded) -> np.ndarray:
    """[left row, right row], the latter in whole panels."""
    uppers = np.empty((len(left.rows), PANEL * len(right.codes)), np.float32)
    tile = Tile(0, uppers.shape[0], 0, uppers.shape[1], NO_PRODUCT)
    _fill(left, right, tile, aligned(STRIP, PANEL, np.float32), uppers)
    return uppers


@allocation_free
def _fill(left: Coded, right: Coded, tile: Tile, room: np.ndarray, uppers: np.ndarray) -> None:
    for column in range(0, tile.last, PANEL):
        for top in range(0, tile.bottom, STRIP):
            start, stride = bounds(left, right, tile, top, column, room)
            for i in range(top, min(top + STRIP, tile.bottom)):
                copy_bytes(address(uppers, i) + 4 * column, start + (i - top) * stride, 4 * PANEL)


@cache
def int8_works() -> bool:
    """Whether the CPU has an int8 product, and gets the most extreme ones right.

    An emulated instruction that saturates too early would break the bound silently.
    """
    if not CHOSEN:
        return False
    signs = np.array([[1], [-1]])
    few, many = signs * (np.arange(64) < 4) / 2, signs * np.ones(64) / 8
    extremes = frozen(np.vstack([few, many]), np.float32)
    frame, rows = Frame(CHOSEN.packing, np.zeros(64, np.float32), 100.0), np.arange(4)
    left, right = (encode(extremes, rows, frame, right=side) for side in (False, True))
    excess = all_bounds(left, right)[:, :4] - extremes @ extremes.T
    return bool(((excess >= 0) & (excess <= 2 * np.add.outer(*[left.radius[:4]] * 2))).all())
