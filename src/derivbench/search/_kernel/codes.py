"""Rows as small integers, with the terms that turn their products into bounds on cosines.

Write a unit row as x = m + x', with m the mean row, and round x' to integers with one scale per
row: x' = x^ + (a residue of norm ex). Then

    x.y = x^.y^ + (m.x' + m.m/2) + (m.y' + m.m/2) + error,    |error| <= ex*ny + ey*nx,

where nx = |x'| + ex. For any b > 0, ex*ny <= (b*ex^2 + ny^2/b) / 2. So |error| <= rx + ry, with a
radius rx = (b*ex^2 + nx^2/b) / 2 that belongs to one row alone. It is tight for b = n/e, so the
balance b is the median of that ratio. A row's lift is its bracket above plus its radius, so that

    upper = x^.y^ + lift_x + lift_y,    upper - 2 * (rx + ry) <= x.y <= upper.

Radii also hold `slack`, which covers all float32 rounding: a sum of d float32 products of unit rows
is off by less than d * 2^-24 in any order, and |x'| <= 2.

In a turned frame, x' has three orthogonal parts. Its floats are multiplied as they are, and its
head is rounded as above. Of its tail only the norm tx is kept, as one more float, since the tails'
product lies within ±tx*ty. The lower bound then falls by 2*tx*ty <= tx^2 + ty^2.

Codes are int8. Fine codes are int16: they take twice as long, for radii 30 to 100 times smaller.
"""

from typing import NamedTuple

import numpy as np

from derivbench.compute import cpus
from derivbench.compute.compiled import address, copy_bytes, frozen, inlined, prefetch, reordered
from derivbench.compute.memory import aligned
from derivbench.search._kernel.frames import Frame
from derivbench.search._kernel.product import LIFT, PANEL, SCALE, START, STRIP

FINE_NORM = 32_000  # of a row of fine codes, so that each fits 16 bits and each product 32
NARROW_NORM = 180.9  # of the codes in one 16-bit sum; the product of two such fits it


class Layout(NamedTuple):
    """How one factor's codes are made and laid out. A step is four bytes."""

    right: bool
    fine: bool
    steps: int
    chunk: int  # steps
    chunks: int
    floats: int


class Coded(NamedTuple):
    """Rows of a matrix as codes, laid out as the left or the right factor of `product.py`."""

    rows: np.ndarray  # their numbers in the matrix
    first: int  # the place in `rows` at which the other arrays start
    layout: Layout
    codes: np.ndarray  # bytes; left: [row, dimension]; right: [panel, everything]
    terms: np.ndarray  # left: [row, term]; right: [panel, term and column]
    radius: np.ndarray  # padded by a panel


@inlined
def slack(dimensions: int) -> float:
    return (dimensions + 16) * 2.0**-23


def fine_frame(frame: Frame) -> Frame:
    balance = FINE_NORM / (len(frame.mean) / 12) ** 0.5
    return Frame(frame.packing, frame.mean, balance, fine=True)


def uncoded(rows: np.ndarray) -> Coded:
    """For the float32 screen, which needs only the rows' numbers."""
    nothing = np.empty((0, 0), np.uint8), np.empty((0, 0), np.float32), np.empty(0, np.float32)
    return Coded(frozen(rows, np.int32), 0, Layout(False, False, 0, 0, 0, 0), *nothing)


def encode(
    matrix: np.ndarray,
    rows: np.ndarray,
    frame: Frame,
    *,
    right: bool,
    span: slice | None = None,
    threads: int = 1,
) -> Coded:
    """`rows[span]` of a read-only float32 matrix."""
    rows, span = frozen(rows, np.int32), span or slice(0, len(rows))
    chosen, layout = rows[span], _layout(frame, right)
    panels = -(-len(chosen) // PANEL)
    height = panels * PANEL if right else len(chosen) + STRIP
    codes = aligned(height, 4 * layout.steps, np.uint8)
    terms = np.zeros((height, START + layout.chunks + layout.floats), np.float32)
    radius = np.zeros(len(chosen) + PANEL, np.float32)

    def fill(part: slice) -> None:
        results = codes[part.start :], terms[part], radius[part]
        if frame.axes is None:
            _round(matrix, chosen[part], frame.mean, frame.balance, frame.packing, layout, *results)
        else:
            _round_turned(matrix[chosen[part]], frame, layout, *results)
        terms[part, LIFT] += radius[part]

    part_size = PANEL * (256 if frame.axes is None else 16)
    list(cpus.in_order(fill, cpus.spans(len(chosen), part_size), threads))
    if right:
        codes = codes.reshape(panels, -1)
        terms = terms.reshape(panels, PANEL, -1).swapaxes(1, 2).copy().reshape(panels, -1)
    return Coded(rows, span.start, layout, codes, terms, radius)


def _layout(frame: Frame, right: bool) -> Layout:
    steps, chunks = -(-frame.coded // 4), frame.packing.chunks(frame.coded)
    if frame.fine:
        steps, chunks = -(-frame.coded // 2), 1
    elif frame.packing.paired:
        steps += -steps % 3
    chunk = -(-steps // chunks)
    return Layout(right, frame.fine, steps, chunk, chunks, frame.floats + frame.has_tail)


def _round_turned(
    block: np.ndarray,
    frame: Frame,
    layout: Layout,
    codes: np.ndarray,
    terms: np.ndarray,
    radius: np.ndarray,
) -> None:
    assert frame.axes is not None
    size, axes = frame.axes.shape
    block -= frame.mean
    turned = (block @ frame.axes).astype(np.float32, copy=False)
    head = frozen(turned[:, frame.floats :], np.float32)
    everyone, origin = frozen(np.arange(len(head)), np.int32), np.zeros(frame.coded, np.float32)
    _round(head, everyone, origin, frame.balance, frame.packing, layout, codes, terms, radius)
    # Rounding in the turn moves a row by at most this share of its norm.
    drift = np.sqrt(axes) * (size + 2) * np.finfo(frame.axes.dtype).eps / 2
    squares = np.einsum("ij,ij->i", block, block)
    radius += 1.5 * drift * squares + 2 * slack(size)
    terms[:, LIFT] = block @ frame.mean + frame.mean @ frame.mean / 2
    floats = terms[:, START + layout.chunks :]
    floats[:, : frame.floats] = turned[:, : frame.floats]
    if frame.has_tail:
        outside = squares - np.einsum("ij,ij->i", turned, turned)
        margin = (3 * drift + 2 * slack(size)) * squares
        floats[:, -1] = np.sqrt(outside.clip(min=0) + margin)
        # Only the lower bound falls, so the lift must not gain what the radius does.
        radius += floats[:, -1] ** 2 / 2
        terms[:, LIFT] -= floats[:, -1] ** 2 / 2


@reordered
def _round(
    matrix: np.ndarray,
    rows: np.ndarray,
    mean: np.ndarray,
    balance: float,
    packing: tuple[int, int, bool, bool],
    layout: Layout,
    codes: np.ndarray,
    terms: np.ndarray,
    radius: np.ndarray,
) -> None:
    """Write the rows' codes, their radii, and their terms with the radius not yet in the lift."""
    largest, offset, paired, narrow = packing
    size, chunk = matrix.shape[1], 4 * layout.chunk
    # Whole vectors, or the loops spend most of their time on their ends.
    width = (size + 4 * layout.chunks + 75) // 64 * 64
    centered, middle = np.zeros(width, np.float32), np.zeros(width, np.float32)
    middle[:size] = mean
    half_square = (mean.astype(np.float64) ** 2).sum() / 2
    integers, line = np.zeros(width + 4, np.int32), np.zeros(2 * width, np.uint8)
    shorts, line_steps = line.view(np.int16), line.view(np.uint32)
    stored_steps, starts = codes.reshape(-1).view(np.uint32), terms.view(np.int32)
    # Right codes are raised by the offset, except in the first step of a pair, where the left
    # ones are added to them. A row's start takes off what that and the pairing add.
    leading = ((np.arange(width) % 12 < 4) & paired).astype(np.int32)
    raised = ((1 - leading) * offset * layout.right).astype(np.int32)
    weights = ((leading if layout.right else (1 - leading).astype(np.int32)) * offset).astype(
        np.int32
    )
    # Of a step's four bytes, the first two go to the low narrow sum and the others to the high.
    is_high = (np.arange(chunk) % 4 >= 2).astype(np.int32)
    for i in range(len(rows)):
        if i + 4 < len(rows):
            fetch(matrix, rows[i + 4])
        copy_bytes(address(centered, 0), address(matrix, rows[i]), 4 * size)
        along = square = residue = np.float32(0)
        for d in range(width):
            centered[d] -= middle[d]
            along += centered[d] * middle[d]
            square += centered[d] * centered[d]
        if layout.fine:
            least_scale = np.sqrt(square) / FINE_NORM
        else:
            least_scale = _largest_magnitude(centered) / largest
            if narrow:
                least_scale = max(least_scale, _narrow_scale(centered, is_high, layout.chunks))
        scale = np.float32(max(least_scale, 1e-14))
        inverse = np.float32(1) / scale
        for d in range(width):
            code = np.rint(centered[d] * inverse)
            residue += (centered[d] - code * scale) ** 2
            integers[d] = code
        if layout.fine:
            for d in range(width):
                shorts[d] = integers[d]
        else:
            added = np.int32(0)
            for d in range(width):
                line[d] = integers[d] + raised[d]
                partner = weights[d] + leading[d] * integers[d + 4]
                added = np.int32(added + integers[d] * partner)
            starts[i, START] = -added
            for n in range(layout.chunks if narrow and not layout.right else 0):
                starts[i, START + n] = _narrow_start(integers[n * chunk :], is_high, offset)
        error = np.sqrt(residue)
        norm = np.sqrt(square) + error
        radius[i] = (balance * error**2 + norm**2 / balance) / 2 * 1.01 + 2 * slack(size)
        terms[i, SCALE] = scale
        terms[i, LIFT] = along + half_square
        if layout.right:
            panel, column = divmod(i, PANEL)
            first = np.uint64(panel * PANEL * layout.steps + column)
            for step in range(np.uint64(layout.steps)):
                stored_steps[first + step * np.uint64(PANEL)] = line_steps[step]
        else:
            copy_bytes(address(codes, i), address(line, 0), 4 * layout.steps)


@inlined
def _largest_magnitude(values: np.ndarray) -> np.float32:
    bits, top = values.view(np.int32), np.int32(0)
    for d in range(len(bits)):  # floats of one sign are ordered like their bits
        top = max(top, np.int32(bits[d] & 0x7FFFFFFF))
    return np.int32(top).view(np.float32)


@inlined
def _narrow_scale(values: np.ndarray, is_high: np.ndarray, chunks: int) -> float:
    """The least scale at which the codes of each 16-bit sum stay within NARROW_NORM."""
    longest = np.float32(0)
    for n in range(chunks):
        chunk = values[n * len(is_high) :]
        both = high = np.float32(0)
        for d in range(len(is_high)):
            both += chunk[d] * chunk[d]
            high += chunk[d] * chunk[d] * np.float32(is_high[d])
        longest = max(longest, high, both - high)
    rounding = np.sqrt(len(is_high) / 2) / 2  # each of a sum's codes may grow by a half
    return float(np.sqrt(longest) / (NARROW_NORM - rounding))


@inlined
def _narrow_start(chunk: np.ndarray, is_high: np.ndarray, offset: int) -> np.int32:
    """Two 16-bit starts in one word."""
    both = high = np.int32(0)
    for d in range(len(is_high)):
        both = np.int32(both + chunk[d])
        high = np.int32(high + chunk[d] * is_high[d])
    low = both - high
    return np.int32((-offset * low) & 0xFFFF | (-offset * high) << 16)


@inlined
def fetch(matrix: np.ndarray, row: int) -> None:
    """Start loading a row that will be needed shortly."""
    for offset in range(0, matrix.strides[0] + 63, 64):
        prefetch(address(matrix, row) + offset)
