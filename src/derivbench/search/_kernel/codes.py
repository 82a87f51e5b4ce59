"""Rows as small integers, with the terms that turn their products into bounds on cosines.

Write a unit row as x = m + x', with m the mean row, and round x' to integers with one scale per
row: x' = x^ + (a residue of norm ex). Then

    x.y = x^.y^ + (m.x' + m.m/2) + (m.y' + m.m/2) + error,    |error| <= ex*ny + ey*nx,

where nx = |x'| + ex. For any b > 0, ex*ny <= (b*ex^2 + ny^2/b) / 2. So |error| <= rx + ry, with a
radius rx = (b*ex^2 + nx^2/b) / 2 that belongs to one row alone. It is tight for b = n/e, so b is
the median of that ratio. Radii also hold `slack`, which covers all float32 rounding: a sum of d
float32 products of unit rows is off by less than d * 2^-24 in any order, and |x'| <= 2.

Codes are int8. Fine codes are int16: they take twice as long, for radii some 30 times smaller.
"""

from typing import NamedTuple

import numpy as np

from derivbench.compute import cpus
from derivbench.compute.compiled import address, copy_bytes, frozen, inlined, prefetch, reordered
from derivbench.compute.memory import aligned
from derivbench.search._kernel.simd import PAIRED, PANEL, STRIP

LARGEST = 63 if PAIRED else 127  # code; paired steps add two of them in one byte
FINE_NORM = 32_000  # of a row of fine codes, so that each fits 16 bits and each product 32


class Coded(NamedTuple):
    """Rows of a matrix as codes, laid out as the left or the right factor of a product."""

    rows: np.ndarray  # their numbers in the matrix
    first: int  # the place in `rows` at which the other arrays start
    fine: bool
    codes: np.ndarray  # bytes; left: [row, dimension]; right: [panel, everything]
    terms: np.ndarray  # left: [row, (scale, lift, start)]; right: [panel, the same three by column]
    radius: np.ndarray  # padded by a panel


class Frame(NamedTuple):
    """The m and b of the bound, which both factors must share."""

    mean: np.ndarray
    balance: float


def frame_of(matrix: np.ndarray, rows: np.ndarray) -> Frame:
    sample = matrix[rows[:: len(rows) // 1024 + 1]]
    mean = sample.mean(axis=0, dtype=np.float32)
    centered = sample - mean
    residues = np.abs(centered).max(axis=1) / LARGEST * np.sqrt(matrix.shape[1] / 12)
    ratios = (np.linalg.norm(centered, axis=1) + 1e-9) / (residues + 1e-11)
    return Frame(mean, float(np.median(ratios)))


@inlined
def slack(dimensions: int) -> float:
    return (dimensions + 16) * 2.0**-23


def encode(
    matrix: np.ndarray, rows: np.ndarray, frame: Frame | None, *, right: bool, threads: int = 1
) -> Coded:
    """Without a frame nothing is encoded, and the result serves the float32 screen only."""
    coded = _blank(matrix, rows, slice(0, len(rows) if frame else 0), right, fine=False)
    if frame:

        def fill(span: slice) -> None:
            _encode(matrix, frame.mean, frame.balance, coded, right, span.start, span.stop)

        list(cpus.in_order(fill, cpus.spans(len(rows), 256 * PANEL), threads))
    return coded


def encode_finely(
    matrix: np.ndarray, rows: np.ndarray, span: slice, frame: Frame, *, right: bool
) -> Coded:
    """Only `rows[span]`, since few tiles need fine codes."""
    coded = _blank(matrix, rows, span, right, fine=True)
    balance = FINE_NORM / (matrix.shape[1] / 12) ** 0.5
    _encode(matrix, frame.mean, balance, coded, right, 0, span.stop - span.start)
    return coded


def _blank(matrix: np.ndarray, rows: np.ndarray, span: slice, right: bool, fine: bool) -> Coded:
    count, width = span.stop - span.start, 4 * _steps(matrix.shape[1], fine)
    height = -(-count // PANEL) if right else count + STRIP
    return Coded(
        frozen(rows, np.int32),
        span.start,
        fine,
        aligned(height, width * PANEL if right else width, np.uint8),
        np.zeros((height, 3 * PANEL if right else 3), np.float32),
        np.zeros(count + PANEL, np.float32),
    )


@inlined
def _steps(dimensions: int, fine: bool) -> int:
    if fine:
        return (dimensions + 1) // 2
    return (dimensions + 11) // 12 * 3 if PAIRED else (dimensions + 3) // 4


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
    size, steps = matrix.shape[1], _steps(matrix.shape[1], coded.fine)
    width = (size + 75) // 64 * 64  # whole vectors, or the loops spend most time on their ends
    centered, middle = np.zeros(width, np.float32), np.zeros(width, np.float32)
    middle[:size] = mean
    magnitudes, whole = centered.view(np.int32), np.zeros(width + 4, np.int32)
    line = np.zeros(2 * width, np.uint8)
    shorts, fours = line.view(np.int16), line.view(np.uint32)
    stored = coded.codes.reshape(-1).view(np.uint32)
    half = (mean.astype(np.float64) ** 2).sum() / 2
    # The int8 instruction takes one factor unsigned, so the right codes are raised by 128, except
    # in the first step of a pair. A row's start takes off what that and the pairing add.
    leading = ((np.arange(width) % 12 < 4) & PAIRED).astype(np.int32)
    raised = ((1 - leading) * 128 * right).astype(np.int32)
    weights = ((leading if right else (1 - leading).astype(np.int32)) * 128).astype(np.int32)
    starts = coded.terms.view(np.int32)
    for i in range(start, stop):
        if i + 4 < stop:
            fetch(matrix, coded.rows[coded.first + i + 4])
        row = address(matrix, coded.rows[coded.first + i])
        copy_bytes(address(centered, 0), row, 4 * size)
        along = square = residue = np.float32(0)
        top = np.int32(0)
        for d in range(width):
            centered[d] -= middle[d]
            along += centered[d] * middle[d]
            square += centered[d] * centered[d]
        for d in range(width):  # floats of one sign are ordered like their bits
            top = max(top, np.int32(magnitudes[d] & 0x7FFFFFFF))
        step = (
            np.sqrt(square) / FINE_NORM if coded.fine else np.int32(top).view(np.float32) / LARGEST
        )
        scale = np.float32(max(step, 1e-14))
        inverse, added = np.float32(1) / scale, np.int32(0)
        for d in range(width):
            code = np.rint(centered[d] * inverse)
            residue += (centered[d] - code * scale) ** 2
            whole[d] = code
        if coded.fine:
            for d in range(width):
                shorts[d] = whole[d]
        else:
            for d in range(width):
                line[d] = whole[d] + raised[d]
                added = np.int32(added + whole[d] * (weights[d] + leading[d] * whole[d + 4]))
        error = np.sqrt(residue)
        norm = np.sqrt(square) + error
        radius = (balance * error**2 + norm**2 / balance) / 2 * 1.01 + 2 * slack(size)
        coded.radius[i] = radius
        lift = along + half + radius
        if right:
            panel, column = divmod(i, PANEL)
            coded.terms[panel, column], coded.terms[panel, PANEL + column] = scale, lift
            starts[panel, 2 * PANEL + column] = -added
            first = np.uint64(panel * PANEL * steps + column)
            for d in range(np.uint64(steps)):
                stored[first + d * np.uint64(PANEL)] = fours[d]
        else:
            coded.terms[i, 0], coded.terms[i, 1], starts[i, 2] = scale, lift, -added
            copy_bytes(address(coded.codes, i), address(line, 0), 4 * steps)


@inlined
def fetch(matrix: np.ndarray, row: int) -> None:
    """Start loading a row that will be needed shortly."""
    for offset in range(0, matrix.strides[0] + 63, 64):
        prefetch(address(matrix, row) + offset)
