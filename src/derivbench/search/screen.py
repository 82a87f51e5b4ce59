"""Cheap upper bounds on cosines, which rule out nearly all pairs before any is computed exactly.

The bound
---------
Write a unit row as x = m + x', with m the mean row, and round x' to int8 with one scale per row:
x' = x^ + (a residue of norm ex). Then

    x.y = x^.y^ + (m.x' + m.m/2) + (m.y' + m.m/2) + error,    |error| <= ex*ny + ey*nx,

where nx = |x'| + ex. For any b > 0, ex*ny <= (b*ex^2 + ny^2/b) / 2. So |error| <= rx + ry, with a
radius rx = (b*ex^2 + nx^2/b) / 2 that belongs to one row alone. It is tight for b = n/e, so b is
the median of that ratio. Radii also hold `slack`, which covers all float32 rounding: a sum of d
float32 products of unit rows is off by less than d * 2^-24 in any order, and |x'| <= 2.

Where too many pairs pass, or the CPU has no int8 dot product, float32 BLAS screens instead, with
`slack` as its whole error. Either way a pair is skipped only if it provably cannot matter.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from derivbench import cpus
from derivbench.compiled import address, borrowing, frozen, inlined, prefetch, reordered
from derivbench.search import simd
from derivbench.search.simd import PANEL, STRIP, int8_bounds, lowest_bit, reaching

WORTHWHILE = 16
"""The int8 screen pays while it leaves under one pair in this many to compute exactly."""
NO_PRODUCT = np.empty((0, 0), np.float32)


class Coded(NamedTuple):
    """Rows of a matrix in int8, laid out as the left or the right factor of a product."""

    rows: np.ndarray  # their numbers in the matrix
    codes: np.ndarray  # left: int8 as uint8 [row, dimension]; right: [panel, everything]
    terms: np.ndarray  # left: [row, (scale, lift, start)]; right: [panel, scales then lifts]
    radius: np.ndarray


class Frame(NamedTuple):
    """The m and b of the bound, which both factors must share."""

    mean: np.ndarray
    balance: float


def frame_of(matrix: np.ndarray, rows: np.ndarray) -> Frame:
    sample = matrix[rows[:: len(rows) // 1024 + 1]]
    mean = sample.mean(axis=0, dtype=np.float32)
    centered = sample - mean
    residues = np.abs(centered).max(axis=1) / 127 * np.sqrt(matrix.shape[1] / 12)
    ratios = (np.linalg.norm(centered, axis=1) + 1e-9) / (residues + 1e-11)
    return Frame(mean, float(np.median(ratios)))


@inlined
def slack(dimensions: int) -> float:
    return (dimensions + 16) * 2.0**-23


def encode(
    matrix: np.ndarray, rows: np.ndarray, frame: Frame | None, *, right: bool, threads: int = 1
) -> Coded:
    """Without a frame nothing is encoded, and the result serves the float32 screen only."""
    rows = frozen(rows, np.int32)
    width = -(-matrix.shape[1] // 4) * 4
    height = 0 if frame is None else -(-len(rows) // PANEL) if right else len(rows) + STRIP
    coded = Coded(
        rows,
        _aligned(height, width * PANEL if right else width),
        np.zeros((height, 2 * PANEL if right else 3), np.float32),
        np.zeros(len(rows), np.float32),
    )
    if frame is not None:

        def fill(span: slice) -> None:
            _encode(matrix, frame.mean, frame.balance, coded, right, span.start, span.stop)

        list(cpus.in_order(fill, cpus.spans(len(rows), 256 * PANEL), threads))
    return coded


def _aligned(height: int, width: int) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    memory = np.zeros(height * width + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + height * width].reshape(height, width)


@reordered
def _encode(
    matrix: np.ndarray,
    mean: np.ndarray,
    balance: float,
    coded: Coded,
    right: bool,
    start: int,
    stop: int,
) -> None:
    size = matrix.shape[1]
    centered = np.zeros(size, np.float32)
    magnitudes = centered.view(np.int32)
    line = np.zeros((size + 3) // 4 * 4, np.uint8)
    fours, stored = line.view(np.uint32), coded.codes.reshape(-1).view(np.uint32)
    middle = (mean.astype(np.float64) ** 2).sum() / 2
    offset = np.int32(128 if right else 0)  # the instruction takes one factor unsigned
    for i in range(start, stop):
        row = matrix[coded.rows[i]]
        if i + 2 < stop:
            fetch(matrix, coded.rows[i + 2])
        along = square = residue = np.float32(0)
        for d in range(size):
            centered[d] = row[d] - mean[d]
            along += centered[d] * mean[d]
            square += centered[d] * centered[d]
        top = np.int32(0)
        for d in range(size):  # floats of one sign are ordered like their bits
            top = max(top, np.int32(magnitudes[d] & 0x7FFFFFFF))
        scale = np.float32(max(float(np.int32(top).view(np.float32)), 1e-12) / 127)
        inverse, total = np.float32(1) / scale, np.int32(0)
        for d in range(size):
            code = np.rint(centered[d] * inverse)
            residue += (centered[d] - code * scale) ** 2
            line[d] = np.int32(code) + offset
            total += np.int32(code)
        error = np.sqrt(residue)
        norm = np.sqrt(square) + error
        radius = (balance * error**2 + norm**2 / balance) / 2 * 1.01 + 2 * slack(size)
        coded.radius[i] = radius
        lift = along + middle + radius
        if right:
            panel, column = divmod(i, PANEL)
            coded.terms[panel, column], coded.terms[panel, PANEL + column] = scale, lift
            first, stride = panel * PANEL * len(fours) + column, PANEL
        else:
            coded.terms[i, 0], coded.terms[i, 1], coded.terms[i, 2] = scale, lift, -128.0 * total
            first, stride = i * len(fours), 1
        for d in range(len(fours)):
            stored[first + d * stride] = fours[d]


@inlined
def fetch(matrix: np.ndarray, row: int) -> None:
    """Start loading a row that will be needed shortly."""
    for offset in range(0, matrix.strides[0] + 63, 64):
        prefetch(address(matrix, row) + offset)


class Tile(NamedTuple):
    """Left rows [top, bottom) against right rows [first, last); `first` starts a panel."""

    top: int
    bottom: int
    first: int
    last: int
    product: np.ndarray  # float32 [bottom - top, whole panels], or NO_PRODUCT for int8


class Hits(NamedTuple):
    """Room for the pairs of one panel that pass, with their upper bounds."""

    left: np.ndarray
    right: np.ndarray
    upper: np.ndarray
    strip: np.ndarray  # the bounds of one int8 product
    gates: np.ndarray  # the panel's, less the slack of float32


def room(rows: int) -> Hits:
    left, right, upper = (np.empty(rows * PANEL, kind) for kind in (np.int32, np.int32, np.float32))
    floats = _aligned(STRIP + 1, 4 * PANEL).view(np.float32)
    return Hits(left, right, upper, floats[:STRIP], floats[STRIP])


@borrowing
def passing(
    left: Coded,
    right: Coded,
    tile: Tile,
    column: int,
    bottom: int,
    size: int,
    left_gates: np.ndarray,
    right_gates: np.ndarray,
    hits: Hits,
) -> int:
    """List the pairs of the panel at `column` whose bound reaches either of their two gates.

    Left rows end at `bottom`, and `right_gates` holds the panel's 64. Returns the number of hits.
    """
    count, panel = 0, column // PANEL
    inside = -1 if tile.last - column >= PANEL else (1 << (tile.last - column)) - 1
    exact = tile.product.size > 0
    values = tile.product if exact else hits.strip
    margin = np.float32(slack(size) if exact else 0)
    shift = column - tile.first if exact else 0
    for j in range(PANEL):
        hits.gates[j] = right_gates[j] - margin
    for top in range(tile.top, bottom, STRIP):
        if not exact:
            int8_bounds(
                address(left.codes, top),
                address(left.terms, top),
                address(right.codes, panel),
                address(right.terms, panel),
                (size + 3) // 4,
                address(values, 0),
            )
        for i in range(top, min(top + STRIP, bottom)):
            line = i - (tile.top if exact else top)
            start = address(values, line) + 4 * shift
            mask = reaching(start, left_gates[i] - margin, address(hits.gates, 0)) & inside
            while mask:
                j = lowest_bit(mask)
                mask &= mask - 1
                hits.left[count], hits.right[count] = i, column + j
                hits.upper[count] = values[line, shift + j] + margin
                count += 1
    return count


@inlined
def spread(left: Coded, i: int, right: Coded, j: int, tile: Tile, size: int) -> float:
    """How far below its upper bound a cosine can lie."""
    return 2 * (slack(size) if tile.product.size else left.radius[i] + right.radius[j])


class Screen:
    """Runs tiles through the int8 screen while that pays, and through float32 otherwise."""

    PATIENCE = 8  # tiles in float32 before int8 gets another try
    COLUMNS = 9 * PANEL  # of one float32 product; a power of two would crowd the cache's sets

    def __init__(
        self, left_matrix: np.ndarray, left: Coded, right_matrix: np.ndarray, right: Coded
    ) -> None:
        self._left, self._right = (left_matrix, left.rows), (right_matrix, right.rows)
        self._has_codes = bool(left.codes.size and right.codes.size)
        self._wait = 0  # threads may race on this; it affects speed only

    def run(self, visit: Callable[[Tile], int], rows: slice, columns: slice) -> None:
        """`visit` works through a tile, and returns the column at which it gave up or ended."""
        first = columns.start
        if self._has_codes and self._wait <= 0:
            first = visit(Tile(rows.start, rows.stop, first, columns.stop, NO_PRODUCT))
            if first >= columns.stop:
                return
            self._wait = self.PATIENCE
        self._wait -= 1
        block = self._left[0][self._left[1][rows]]
        for start in range(first, columns.stop, self.COLUMNS):
            stop = min(start + self.COLUMNS, columns.stop)
            chosen = self._right[1][start:stop]
            product = block @ self._right[0][np.resize(chosen, -(-len(chosen) // PANEL) * PANEL)].T
            visit(Tile(rows.start, rows.stop, start, stop, product))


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
    count = passing(left, right, tile, 0, 2, 64, open_gates, open_gates, hits)
    return count == 4 and bool(np.allclose(hits.upper[:4], [1, -1, -1, 1], atol=1e-3))
