"""Exact nearest neighbors among unit rows, visiting each pair of rows once."""

import threading
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from derivbench.compute import blas, cpus
from derivbench.compute.compiled import address, allocation_free, fetch, frozen, inlined
from derivbench.io import progress
from derivbench.search._kernel import screen
from derivbench.search._kernel.clusters import Clusters, clusters_of
from derivbench.search._kernel.codes import Coded, encode_sides, uncoded
from derivbench.search._kernel.frames import WORTHWHILE, Frame, Workload
from derivbench.search._kernel.masks import lowest_bit, reaching
from derivbench.search._kernel.product import PANEL, STRIP
from derivbench.search._kernel.screen import BAND, Hits, Tile, bounds, margin_of, present
from derivbench.search.cosine import cosine, insert
from derivbench.search.table import Neighbors

BLOCK = 16 * PANEL
NEAR = 7 * PANEL  # rows that set each other's first gates
MAX_THREADS = 48  # each holds about 5 MB


class Lists(NamedTuple):
    """The best neighbors so far of some rows: negated cosines, ascending, and their rows."""

    keys: np.ndarray
    rows: np.ndarray
    gates: np.ndarray  # float32 cosine that a newcomer must reach, padded by a panel


def within(matrix: np.ndarray, rows: np.ndarray, k: int, threads: int) -> Neighbors:
    """Neighbors of the given unit rows among each other."""
    matrix = frozen(matrix, np.float32)
    with blas.single_threaded():
        ladder = screen.ladder_for(matrix, rows, Workload(len(rows) // 2, k))
        side = _Side(matrix, rows, k, ladder, clusters_of(matrix, rows), threads)
        count = len(side.blocks)
        tiles = [(i, j) for i in range(count) for j in range(i, count)]
        _scan(matrix, side, side, sorted(tiles, key=_urgency), threads)
        return side.finish()


def _urgency(tile: tuple[int, int]) -> tuple[int, int]:
    """Blocks that lie close in cluster order go first, since they raise the gates most.

    The rest of the order keeps simultaneous tiles off each other's blocks.
    """
    gap = tile[1] - tile[0]
    return gap, tile[0] // max(gap, 1) % 2


def between(
    matrix: np.ndarray, first: np.ndarray, second: np.ndarray, k: int, threads: int
) -> tuple[Neighbors, Neighbors]:
    """For two disjoint sets of rows, each row's neighbors in the other set.

    Those that k rows of its own set are known to beat may be left out.
    """
    matrix = frozen(matrix, np.float32)
    with blas.single_threaded():
        ladder = screen.ladder_for(matrix, first, Workload(len(second), k))
        clusters = clusters_of(matrix, first)
        a = _Side(matrix, first, k, ladder, clusters, threads)
        b = _Side(matrix, second, k, ladder, clusters, threads)
        height, width = len(a.blocks), len(b.blocks)
        shifts = sorted(
            range(width), key=lambda shift: min(shift, width - shift)
        )  # near ones first
        tiles = [(i, (i + shift) % width) for shift, i in product(shifts, range(height))]
        _scan(matrix, a, b, tiles, threads)
        return a.finish(), b.finish()


class _Side:
    """A set of rows in cluster order, encoded, with their lists."""

    def __init__(
        self,
        matrix: np.ndarray,
        rows: np.ndarray,
        k: int,
        ladder: list[Frame],
        clusters: Clusters | None,
        threads: int,
    ) -> None:
        self.ladder = ladder
        self.order = clusters.order(matrix, rows, threads) if clusters else np.arange(len(rows))
        rows = rows[self.order]
        if ladder:
            self.left, self.right = encode_sides(matrix, rows, ladder[0], (False, True), threads)
        else:
            self.left = self.right = uncoded(rows)
        self.lists = Lists(
            np.full((len(rows), k), np.inf),
            np.full((len(rows), k), -1, np.int32),
            np.full(len(rows) + PANEL, -np.inf, np.float32),
        )
        # Twice as long where that still fits the cache and the memory, and leaves all threads work.
        long = matrix.shape[1] <= 384 and threads <= min(len(rows) / (8 * BLOCK), 16)
        self.blocks = cpus.spans(len(rows), 2 * BLOCK if long else BLOCK)
        self.locks = [threading.RLock() for _ in self.blocks]
        spans = cpus.spans(len(rows), NEAR)
        list(cpus.in_order(partial(self._raise_gates, matrix), spans, min(threads, 16)))

    def _raise_gates(self, matrix: np.ndarray, span: slice) -> None:
        """To what k of the rows beside each are sure to reach. Empty lists would take in all."""
        rows, k = self.left.rows[span], self.lists.keys.shape[1]
        if len(rows) > k:
            enclose = screen.Enclosure(matrix[rows], matrix, self.ladder)
            padded, spread = enclose(screen.in_whole_panels(rows))
            uppers = padded[:, : len(rows)]
            uppers.partition(-k - 1)  # one of them is the row itself
            self.lists.gates[span] = uppers[:, -k - 1] - spread

    def finish(self) -> Neighbors:
        del self.left, self.right
        keys, rows, _ = self.lists
        back = np.argsort(self.order)
        for columns in cpus.spans(keys.shape[1], 8):  # in place, as the lists can be large
            keys[:, columns] = -keys[back, columns]
            rows[:, columns] = rows[back, columns]
        return Neighbors(rows, keys)


def _scan(
    matrix: np.ndarray, a: _Side, b: _Side, tiles: list[tuple[int, int]], threads: int
) -> None:
    sieve = screen.Screen(matrix, a.left, matrix, b.right, a.ladder)
    waiting = iter(tiles)

    with progress.meter("neighbors", len(tiles)) as advance:

        def work(_: int) -> None:
            hits = screen.hits_for(BAND)
            visit = partial(_visit, matrix, a.lists, b.lists, a is b, hits)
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
    """Work through a tile. Give up where too many pass an integer screen."""
    height = tile.bottom - tile.top
    # Lists take in many rows at first whichever screen is used, so those do not count against it.
    filling = a.gates[tile.top] < -1 or (same and tile.first < tile.bottom)
    budget = 8 * a.keys.shape[1] * height if filling else height * PANEL // 8
    for column in range(tile.first, tile.last, PANEL):
        bottom = min(tile.bottom, column + PANEL) if same else tile.bottom
        for top in range(tile.top, bottom, BAND):
            band = top, min(top + BAND, bottom)
            count = _passing(left, right, tile, band, column, same, matrix, a.gates, b.gates, hits)
            _offer(matrix, a, b, left.rows, right.rows, hits, count)
            budget -= count
        budget += height * PANEL // WORTHWHILE
        if budget < 0 and not tile.product.size:
            return column + PANEL
    return tile.last


@allocation_free
def _passing(
    left: Coded,
    right: Coded,
    tile: Tile,
    band: tuple[int, int],
    column: int,
    same: bool,
    matrix: np.ndarray,
    left_gates: np.ndarray,
    right_gates: np.ndarray,
    hits: Hits,
) -> int:
    """List the pairs of a band and a panel whose bound reaches either gate, and say how many."""
    inside, margin = present(tile, column), margin_of(tile, matrix.shape[1])
    count = fetched = 0
    for j in range(np.uint64(PANEL)):  # indexes are unsigned, which spares a test on each
        hits.gates[j] = right_gates[np.uint64(column) + j] - margin
    for top in range(band[0], band[1], STRIP):
        start, stride = bounds(left, right, tile, top, column, hits.strip)
        for i in range(top, min(top + STRIP, band[1])):
            line = start + (i - top) * stride
            gate = left_gates[np.uint64(i)] - margin
            mask = reaching(line, gate, address(hits.gates, 0)) & inside
            if same and i >= column:  # each pair once
                mask &= -2 << (i - column)
            if mask:  # the rows arrive while the other strips are multiplied
                fetch(matrix, left.rows[i])
            while mask:
                bit = lowest_bit(mask)
                if not fetched >> bit & 1:
                    fetch(matrix, right.rows[column + bit])
                mask &= mask - 1
                fetched |= 1 << bit
                hits.left[count], hits.right[count] = i, column + bit
                count += 1
    return count


@inlined
def _offer(
    matrix: np.ndarray,
    a: Lists,
    b: Lists,
    left_rows: np.ndarray,
    right_rows: np.ndarray,
    hits: Hits,
    count: int,
) -> None:
    """Offer the listed pairs to both lists. The first loop has no branch to wait for."""
    for hit in range(count):
        i, j = np.uint32(hits.left[hit]), np.uint32(hits.right[hit])
        hits.cosines[hit] = cosine(matrix, left_rows[i], matrix, right_rows[j])
    for hit in range(count):
        i, j = np.uint32(hits.left[hit]), np.uint32(hits.right[hit])
        key, rounded = -hits.cosines[hit], np.float32(hits.cosines[hit])
        if rounded >= a.gates[i]:
            insert(a.keys, a.rows, i, key, right_rows[j])
            a.gates[i] = max(a.gates[i], -a.keys[i, -1])
        if rounded >= b.gates[j]:
            insert(b.keys, b.rows, j, key, left_rows[i])
            b.gates[j] = max(b.gates[j], -b.keys[j, -1])
