"""The compiled loop of `codes.py`: rounding rows, and packing them for the CPU's instruction."""

from typing import NamedTuple

import numpy as np

from derivbench.compute.compiled import address, copy_bytes, fetch, inlined, reordered
from derivbench.search._kernel.product import LIFT, PANEL, SCALE, START

FINE_LARGEST = 32_000  # fine code, which has 16 bits
FINE_NORM = 45_000  # of a row of fine codes; the product of two such fits 32 bits
NARROW_NORM = 180.9  # of the codes in one 16-bit sum; the product of two such fits it


class Layout(NamedTuple):
    """How one factor's codes are made and laid out. A step is four bytes."""

    right: bool
    fine: bool
    steps: int
    chunk: int  # steps
    chunks: int
    floats: int


@inlined
def slack(dimensions: int) -> float:
    return (dimensions + 16) * 2.0**-23


@reordered
def round_rows(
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
    """Write the rows' codes, terms and radii."""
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
            least_scale = max(
                _largest_magnitude(centered) / FINE_LARGEST, np.sqrt(square) / FINE_NORM
            )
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
        rounding = slack(size) * norm + slack(0)
        radius[i] = (balance * error**2 + norm**2 / balance) / 2 * 1.01 + rounding
        terms[i, SCALE] = scale
        terms[i, LIFT] = along + half_square + radius[i]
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
