"""Rows as small integers, with the terms that turn their products into bounds on cosines.

Write a unit row as x = m + x', with m the mean row, and round x' to integers with one scale per
row: x' = x^ + (a residue of norm ex). Then

    x.y = x^.y^ + (m.x' + m.m/2) + (m.y' + m.m/2) + error,    |error| <= ex*ny + ey*nx,

where nx = |x'| + ex. For any b > 0, ex*ny <= (b*ex^2 + ny^2/b) / 2. So |error| <= rx + ry, with a
radius rx = (b*ex^2 + nx^2/b) / 2 that belongs to one row alone. It is tight for b = n/e, so the
balance b is the median of that ratio. A row's lift is its bracket above plus its radius, so that

    upper = x^.y^ + lift_x + lift_y,    upper - 2 * (rx + ry) <= x.y <= upper.

Radii also cover all float32 rounding. In any order, a sum of d products is off by less than
d * 2^-24 times its factors' norms. So `slack(d) * nx` covers what grows with x', and `slack(0)` the
few roundings of lifts and bounds.

In a turned frame, x' has three orthogonal parts. Its floats are multiplied as they are, and its
head is rounded as above. Of its tail only the norm tx is kept, as one more float, since the tails'
product lies within ±tx*ty. The lower bound then falls by 2*tx*ty <= tx^2 + ty^2. The floats are
taken off before the head is turned, so that the second turn rounds only by a share of what is left.

Codes are int8. Fine codes are int16: they take twice as long, for radii 30 to 100 times smaller.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from derivbench.compute import cpus
from derivbench.compute.compiled import frozen
from derivbench.compute.memory import aligned
from derivbench.search._kernel.frames import Frame
from derivbench.search._kernel.product import LIFT, PANEL, START, STRIP
from derivbench.search._kernel.rounding import FINE_NORM, Layout, round_rows, slack


class Coded(NamedTuple):
    """Rows of a matrix as codes, laid out as the left or the right factor of `product.py`."""

    rows: np.ndarray  # their numbers in the matrix
    first: int  # the place in `rows` at which the other arrays start
    layout: Layout
    codes: np.ndarray  # bytes; left: [row, dimension]; right: [panel, everything]
    terms: np.ndarray  # left: [row, term]; right: [panel, term and column]
    radius: np.ndarray  # padded by a panel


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
    span = span or slice(0, len(rows))
    (coded,) = encode_sides(matrix, rows[span], frame, [right], threads)
    return coded._replace(rows=frozen(rows, np.int32), first=span.start)


def encode_sides(
    matrix: np.ndarray, rows: np.ndarray, frame: Frame, rights: Sequence[bool], threads: int
) -> list[Coded]:
    """As the left factor, the right one, or both, with each row turned only once."""
    rows = frozen(rows, np.int32)
    sides = [_blank(rows, _layout(frame, right)) for right in rights]

    def fill(part: slice) -> None:
        source, turned = (matrix, rows[part], frame.mean), None
        if frame.is_turned:
            turned = _turn(matrix[rows[part]], frame)
            everyone = frozen(np.arange(len(turned.head)), np.int32)
            source = turned.head, everyone, np.zeros(frame.coded, np.float32)
        for side in sides:
            codes, terms, radius = side.codes[part.start :], side.terms[part], side.radius[part]
            round_rows(*source, frame.balance, frame.packing, side.layout, codes, terms, radius)
            if turned:
                terms[:, LIFT] += turned.lift
                terms[:, START + side.layout.chunks :] = turned.floats
                radius += turned.radius

    part_size = PANEL * (16 if frame.is_turned else 256)
    list(cpus.in_order(fill, cpus.spans(len(rows), part_size), threads))
    return [_in_panels(side) if side.layout.right else side for side in sides]


def _blank(rows: np.ndarray, layout: Layout) -> Coded:
    height = len(rows) + (-len(rows) % PANEL if layout.right else STRIP)
    codes = aligned(height, 4 * layout.steps, np.uint8)
    terms = np.zeros((height, START + layout.chunks + layout.floats), np.float32)
    return Coded(rows, 0, layout, codes, terms, np.zeros(len(rows) + PANEL, np.float32))


def _in_panels(coded: Coded) -> Coded:
    panels = len(coded.codes) // PANEL
    by_term = coded.terms.reshape(panels, PANEL, -1).swapaxes(1, 2).copy()
    return coded._replace(codes=coded.codes.reshape(panels, -1), terms=by_term.reshape(panels, -1))


def _layout(frame: Frame, right: bool) -> Layout:
    steps, chunks = -(-frame.coded // 4), frame.packing.chunks(frame.coded)
    if frame.fine:
        steps, chunks = -(-frame.coded // 2), 1
    elif frame.packing.paired:
        steps += -steps % 3
    chunk = -(-steps // chunks)
    return Layout(right, frame.fine, steps, chunk, chunks, frame.floats + frame.has_tail)


class _Turned(NamedTuple):
    head: np.ndarray  # the coordinates to round
    floats: np.ndarray
    lift: np.ndarray  # on top of the head's
    radius: np.ndarray


def _turn(block: np.ndarray, frame: Frame) -> _Turned:
    size = block.shape[1]
    head = block - frame.mean
    squares = np.einsum("ij,ij->i", head, head)
    radius = 2 * _drift(size, frame.floats) * squares + 2 * slack(size)
    lift = head @ frame.mean + frame.mean @ frame.mean / 2
    floats = np.empty((len(block), 0), np.float32)
    if frame.dominant is not None:
        floats = head @ frame.dominant
        head -= floats @ frame.dominant.T
        squares = np.einsum("ij,ij->i", head, head)
    if frame.axes is None:
        return _Turned(frozen(head, np.float32), floats, lift + radius, radius)
    head = head @ frame.axes
    drift = _drift(size, frame.coded)
    radius += 1.5 * drift * squares
    outside = squares - np.einsum("ij,ij->i", head, head)
    tail_squares = outside.clip(min=0) + (3 * drift + 2 * slack(size)) * squares
    floats = np.column_stack([floats, np.sqrt(tail_squares)])
    return _Turned(frozen(head, np.float32), floats, lift + radius, radius + tail_squares / 2)


def _drift(size: int, axes: int) -> float:
    """Rounding moves a row's coordinates on so many axes by at most this share of its norm."""
    return float(axes**0.5 * (size + 2) * 2.0**-24)
