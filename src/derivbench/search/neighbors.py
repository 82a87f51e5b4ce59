"""Exact nearest neighbors of every row, visiting each pair of rows once."""

import threading
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from derivbench.compute import blas, cpus
from derivbench.compute.compiled import allocation_free, frozen
from derivbench.config.errors import InputError
from derivbench.io import progress
from derivbench.search._kernel import screen
from derivbench.search._kernel.codes import Coded, Frame, encode
from derivbench.search._kernel.screen import WORTHWHILE, Hits, Tile, passing, room
from derivbench.search._kernel.simd import PANEL
from derivbench.search.cosine import cosine, insert
from derivbench.search.table import Neighbors
from derivbench.spaces.unit import to_unit

BLOCK = 16 * PANEL
NEAR = 7 * PANEL  # rows that set each other's first gates
MAX_THREADS = 48  # each holds about 5 MB


class Lists(NamedTuple):
    """The best neighbors so far of some rows: negated cosines, ascending, and their rows."""

    keys: np.ndarray
    rows: np.ndarray
    gates: np.ndarray  # float32 cosine that a newcomer must reach, padded by a panel


def nearest_neighbors(matrix: np.ndarray, k: int, threads: int | None = None) -> Neighbors:
    """Exact cosine neighbors of every row among the other rows: `(indices, cosines)`, best first.

    Ties go to the lower row. With fewer than k other rows, there are that many columns.
    """
    matrix = np.asarray(matrix)
    if matrix.ndim != 2 or not matrix.shape[1] or matrix.dtype.kind not in "fiub":
        raise InputError(f"expected a matrix of numbers, not {matrix.dtype} {matrix.shape}")
    if k < 1:
        raise InputError(f"k must be at least 1, not {k}")
    threads = cpus.usable(threads)
    unit, lengths = to_unit(matrix, threads)
    if not np.isfinite(lengths).all():
        raise InputError(f"row {np.argmin(np.isfinite(lengths))} holds a NaN or an infinity")
    if len(unit) < 2:
        return Neighbors(np.empty((len(unit), 0), np.int32), np.empty((len(unit), 0)))
    return within(unit, np.arange(len(unit)), min(k, len(unit) - 1), threads)


def within(matrix: np.ndarray, rows: np.ndarray, k: int, threads: int) -> Neighbors:
    """Neighbors of the given unit rows among each other."""
    matrix = frozen(matrix, np.float32)
    with blas.single_threaded():
        side = _Side(matrix, rows, k, screen.frame_for(matrix, rows), threads)
        # Blocks that lie close in cluster order go first, since they raise the gates most. The
        # rest of the order keeps simultaneous tiles off each other's blocks.
        count = len(side.blocks)
        tiles = [(i, j) for i in range(count) for j in range(i, count)]
        tiles.sort(key=lambda t: (t[1] - t[0], t[0] // max(t[1] - t[0], 1) % 2))
        _scan(matrix, side, side, tiles, threads)
        return side.finish()


def between(
    matrix: np.ndarray, first: np.ndarray, second: np.ndarray, k: int, threads: int
) -> tuple[Neighbors, Neighbors]:
    """For two disjoint sets of rows, each row's neighbors in the other set.

    Those that k rows of its own set are known to beat may be left out.
    """
    matrix = frozen(matrix, np.float32)
    with blas.single_threaded():
        frame = screen.frame_for(matrix, np.concatenate([first, second]))
        a, b = (_Side(matrix, rows, k, frame, threads) for rows in (first, second))
        width = len(b.blocks)
        tiles = [(i, (i + s) % width) for s, i in product(range(width), range(len(a.blocks)))]
        _scan(matrix, a, b, tiles, threads)
        return a.finish(), b.finish()


class _Side:
    """A set of rows in cluster order, encoded, with their lists."""

    def __init__(
        self, matrix: np.ndarray, rows: np.ndarray, k: int, frame: Frame | None, threads: int
    ) -> None:
        self.frame, self.order = frame, _cluster_order(matrix, rows, threads)
        self.left, self.right = (
            encode(matrix, rows[self.order], frame, right=right, threads=threads)
            for right in (False, True)
        )
        self.lists = Lists(
            np.full((len(rows), k), np.inf),
            np.full((len(rows), k), -1, np.int32),
            np.full(len(rows) + PANEL, -np.inf, np.float32),
        )
        # Twice as long where that still fits the cache and the memory, and leaves all threads work.
        long = matrix.shape[1] <= 384 and threads <= min(len(rows) / (8 * BLOCK), 16)
        self.blocks = cpus.spans(len(rows), BLOCK * (1 + long))
        self.locks = [threading.RLock() for _ in self.blocks]
        spans = cpus.spans(len(rows), NEAR)
        list(cpus.in_order(partial(self._raise_gates, matrix), spans, min(threads, 16)))

    def _raise_gates(self, matrix: np.ndarray, span: slice) -> None:
        """To what k of the rows beside each are sure to reach. Empty lists would take in all."""
        rows, k = self.left.rows[span], self.lists.keys.shape[1]
        if len(rows) > k:
            enclose = screen.Enclosure(matrix[rows], matrix, self.frame)
            uppers, spread = enclose(np.resize(rows, -(-len(rows) // PANEL) * PANEL))
            own = uppers[:, : len(rows)]
            own.partition(-k - 1)  # one of them is the row itself
            self.lists.gates[span] = own[:, -k - 1] - spread

    def finish(self) -> Neighbors:
        del self.left, self.right
        keys, rows, _ = self.lists
        back = np.argsort(self.order)
        for columns in cpus.spans(keys.shape[1], 8):  # in place, as the lists can be large
            keys[:, columns], rows[:, columns] = -keys[back, columns], rows[back, columns]
        return Neighbors(rows, keys)


def _cluster_order(matrix: np.ndarray, rows: np.ndarray, threads: int) -> np.ndarray:
    """An order that puts similar rows in the same block. It affects speed only."""
    count = min(len(rows) // BLOCK, 256)
    if count < 8:
        return np.arange(len(rows))
    sample = matrix[np.sort(np.random.default_rng(0).choice(rows, 40 * count, replace=False))]
    sample -= (mean := sample.mean(axis=0))
    centers = sample[::40]
    for _ in range(4):
        members = (sample @ centers.T).argmax(axis=1) == np.arange(count)[:, None]
        centers = to_unit(members.astype(np.float32) @ sample)[0]

    def assign(span: slice) -> np.ndarray:
        return np.argmax(matrix[rows[span]] @ centers.T - centers @ mean, axis=1)

    spans = cpus.spans(len(rows), BLOCK)
    labels = np.concatenate(list(cpus.in_order(assign, spans, min(threads, MAX_THREADS))))
    return np.argsort(labels, kind="stable")


def _scan(
    matrix: np.ndarray, a: _Side, b: _Side, tiles: list[tuple[int, int]], threads: int
) -> None:
    sieve = screen.Screen(matrix, a.left, matrix, b.right, a.frame)
    waiting = iter(tiles)

    with progress.meter("neighbors", len(tiles)) as advance:

        def work(_: int) -> None:
            visit = partial(_visit, matrix, a.lists, b.lists, a is b, room(a.blocks[0].stop))
            try:
                for i, j in waiting:
                    with a.locks[i], b.locks[j]:  # always in this order, so never a deadlock
                        sieve.run(visit, a.blocks[i], b.blocks[j])
                    advance(1)
            finally:
                tiles.clear()  # stops the other threads after an error

        threads = min(threads, MAX_THREADS)
        list(cpus.in_order(work, range(threads), threads))


@allocation_free
def _visit(
    matrix: np.ndarray,
    a: Lists,
    b: Lists,
    same: bool,
    hits: Hits,
    left: Coded,
    right: Coded,
    tile: Tile,
) -> int:
    height = tile.bottom - tile.top
    # Lists take in many rows at first whichever screen is used, so those do not count against it.
    filling = a.gates[tile.top] < -1 or (same and tile.first < tile.bottom)
    budget = 8 * a.keys.shape[1] * height if filling else height * PANEL // 8
    for column in range(tile.first, tile.last, PANEL):
        bottom = min(tile.bottom, column + PANEL) if same else tile.bottom
        count = passing(left, right, tile, column, bottom, matrix, a.gates, b.gates[column:], hits)
        for hit in range(count):
            i, j, upper = hits.left[hit], hits.right[hit], hits.upper[hit]
            if (same and i >= j) or (upper < a.gates[i] and upper < b.gates[j]):
                continue
            budget -= 1
            key = -cosine(matrix, left.rows[i], matrix, right.rows[j])
            if key <= a.keys[i, -1]:
                insert(a.keys, a.rows, i, key, right.rows[j])
                a.gates[i] = max(a.gates[i], -a.keys[i, -1])
            if key <= b.keys[j, -1]:
                insert(b.keys, b.rows, j, key, left.rows[i])
                b.gates[j] = max(b.gates[j], -b.keys[j, -1])
        budget += height * PANEL // WORTHWHILE
        if budget < 0 and not tile.product.size:
            return column + PANEL
    return tile.last
