"""The coordinates in which rows are coded. Any choice is correct, and a good one is fast.

Turned to its principal axes, a real space has little variance left on the last ones. The product
then needs only the first axes, the head, and the norms of the two tails bound the rest. A few axes
that dwarf all others would use up the codes' precision, so those are kept as floats.
"""

from typing import NamedTuple

import numpy as np

from derivbench.search._kernel.instructions import CHOSEN, Packing

WORTHWHILE = 28
"""Where many pairs pass, each exact cosine takes as long as int8 does for so many whole pairs."""
STRAY = CHOSEN.stray if CHOSEN else WORTHWHILE
"""The same where few pass, so that each has to wait for its rows."""
TURN = 5  # whole pairs that take as long as finding one coordinate of one row
TAIL = 8  # dimensions that take as long as the term for the tails
DOMINANT = 0.15  # an axis's share of the variance on it and on all later ones
MOST_FLOATS = 8
SAMPLE, PROBES = 2048, 128  # rows
STRIDE = 5  # between the rows among which the probes' neighbors are sought


class Frame(NamedTuple):
    """What the two factors of a product must share. `codes.py` explains mean and balance."""

    packing: Packing
    mean: np.ndarray
    balance: float
    dominant: np.ndarray | None = None  # [dimension, axis]: kept as floats, and taken off the row
    axes: np.ndarray | None = None  # of the head; without them, all that is left is coded
    fine: bool = False

    @property
    def floats(self) -> int:
        return 0 if self.dominant is None else self.dominant.shape[1]

    @property
    def coded(self) -> int:
        """The number of coordinates that become codes."""
        return len(self.mean) if self.axes is None else self.axes.shape[1]

    @property
    def has_tail(self) -> bool:
        return self.axes is not None

    @property
    def is_turned(self) -> bool:
        return self.has_tail or self.floats > 0

    @property
    def cost(self) -> float:
        """Of one pair's product, in whole pairs."""
        return (self.coded + TAIL * self.has_tail) / len(self.mean)


def plain_frame(matrix: np.ndarray, rows: np.ndarray, packing: Packing) -> Frame:
    sample = matrix[rows[:: len(rows) // 1024 + 1]]
    mean = sample.mean(axis=0, dtype=np.float32)
    return Frame(packing, mean, _balance(sample - mean, packing))


class Workload(NamedTuple):
    """What a set of rows will be screened for."""

    partners: int  # of each row
    k: int  # about so many rows matter to each query
    queries: np.ndarray | None = None  # None where the rows are each other's queries
    floors: np.ndarray | None = None  # for each query, about the cosine of its answer

    def repays_turning(self, rows: int, dimensions: int) -> bool:
        """Finding the axes takes time cubic in the dimensions, and applying them quadratic."""
        enough_pairs = rows * self.partners >= 4000 * dimensions**2
        return enough_pairs and min(rows, self.partners) >= 24 * dimensions and rows >= SAMPLE


def turned_frames(
    matrix: np.ndarray, rows: np.ndarray, plain: Frame, work: Workload
) -> list[Frame]:
    """A frame for the head, if one pays, and one for whole rows."""
    sample = matrix[rows[:: len(rows) // SAMPLE + 1]] - plain.mean
    variances, exact_axes = np.linalg.eigh((sample.T @ sample).astype(np.float64))
    variances, exact_axes = variances[::-1], exact_axes[:, ::-1]
    axes = exact_axes.astype(np.float32)
    remaining = np.cumsum(variances[::-1])[::-1]
    dominant = (variances > DOMINANT * remaining)[: min(MOST_FLOATS, len(axes) // 4)]
    floats = int(np.flatnonzero(dominant).max(initial=-1)) + 1
    whole = plain
    if floats:
        balance = _balance(sample[:256] @ axes[:, floats:], plain.packing)
        whole = plain._replace(balance=balance, dominant=axes[:, :floats].copy())
    head = _best_head(matrix, rows, plain, axes, floats, work)
    if not head:
        return [whole]
    # A random rotation within the head evens out its coordinates, as codes like them.
    coded = head - floats
    mixing = np.linalg.qr(np.random.default_rng(0).standard_normal((coded, coded)))[0]
    mixed = (exact_axes[:, floats:head] @ mixing).astype(np.float32)
    balance = _balance(sample[:256] @ mixed, plain.packing)
    return [whole._replace(balance=balance, axes=mixed), whole]


def _best_head(
    matrix: np.ndarray,
    rows: np.ndarray,
    plain: Frame,
    axes: np.ndarray,
    floats: int,
    work: Workload,
) -> int | None:
    """The number of axes at which the product and the pairs that pass it cost least together."""
    random, size = np.random.default_rng(0), len(axes)
    sample = matrix[random.choice(rows, SAMPLE // 2)]
    if work.queries is None or work.floors is None:
        probes, floors = matrix[random.choice(rows, PROBES)], np.ones(PROBES)
    else:
        chosen = random.choice(len(work.queries), PROBES)
        probes, floors = work.queries[chosen], work.floors[chosen]
    gates = np.minimum(_likely_gates(matrix, rows, probes, work.k), floors, dtype=np.float32)
    gaps = gates[:, None] - probes @ sample.T
    left, right = (probes - plain.mean) @ axes, (sample - plain.mean) @ axes
    best, least = None, 0.93
    for head in range(floats + (size - floats - 1) // 16 * 16, floats, -16):
        left_tails, right_tails = (np.linalg.norm(x[:, head:], axis=1) for x in (left, right))
        excess = np.outer(left_tails, right_tails) - left[:, head:] @ right[:, head:].T
        radii = 2 * np.square(right[:, floats:head]).sum(axis=1).mean() / plain.balance
        # Pairs that would pass whole codes too do not count against the head.
        passing = ((excess + radii >= gaps) & (radii < gaps)).mean(axis=1)
        product = (head + TAIL) / size + TURN * head / work.partners
        if work.queries is None:  # either row's gate lets a pair pass, and gates start low
            cost = product + 3 * STRAY * passing.mean()
        else:  # a query for which the head does not pay takes whole rows
            cost = np.minimum(product + STRAY * passing, 1).mean()
        if cost < least:
            best, least = head, cost
        if np.median(passing) > 0.05:
            break
    return best


def _likely_gates(matrix: np.ndarray, rows: np.ndarray, probes: np.ndarray, k: int) -> np.ndarray:
    """About the cosine of each probe's k-th neighbor."""
    some = rows[::STRIDE]
    place = min(k // STRIDE + 1, len(some))
    best = np.empty((len(probes), 0), np.float32)
    for start in range(0, len(some), 4096):
        best = np.hstack([best, probes @ matrix[some[start : start + 4096]].T])
        best = np.partition(best, -min(place, best.shape[1]), axis=1)[:, -place:]
    return best.min(axis=1)


def _balance(centered: np.ndarray, packing: Packing) -> float:
    """The usual ratio of a row's norm to that of what rounding takes off it."""
    norms, size = np.linalg.norm(centered, axis=1), centered.shape[1]
    scales = np.abs(centered).max(axis=1) / packing.largest
    if packing.narrow:
        sums = 2 * packing.chunks(size)
        scales = np.maximum(scales, 1.1 * norms / np.sqrt(sums * 2**15))
    residues = scales * np.sqrt(size / 12)
    return float(np.median((norms + 1e-9) / (residues + 1e-11)))
