"""Exact ranks and top lists of single query vectors, under all affine scalings in one pass."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from derivbench import blas, cpus
from derivbench.compiled import borrowing, frozen
from derivbench.search import screen
from derivbench.search.cosine import cosine, cosines_at, insert
from derivbench.search.scalings import Affine
from derivbench.search.screen import WORTHWHILE, Coded, Hits, Tile, fetch, passing, room, spread
from derivbench.search.simd import PANEL

BLOCK = 64 * PANEL
QUERIES = 1024
FEW = 24
"""Fewer queries than this do not repay encoding the space."""
MAX_THREADS = 32
AHEAD = 8  # pairs between asking for a row and using it
ROUNDING = 1e-9  # of turning a key back into a distance


class Ranking(NamedTuple):
    """For each scaling and query: the best answer's rank, and the top rows (-1 past the end)."""

    ranks: np.ndarray
    rows: np.ndarray
    keys: np.ndarray


class _Contest(NamedTuple):
    """Queries and their running results. Arrays over scalings and queries are flat."""

    queries: np.ndarray
    excluded: np.ndarray
    targets: np.ndarray  # the best answer's key; -inf where there is none
    counts: np.ndarray
    keys: np.ndarray
    rows: np.ndarray


class Index:
    """A candidate set, ready to be searched under several scalings."""

    def __init__(
        self, unit: np.ndarray, rows: np.ndarray, scalings: Sequence[Affine], threads: int
    ) -> None:
        self.unit, self.scalings = frozen(unit, np.float32), scalings
        self.threads = min(threads, MAX_THREADS)
        # In this order, a block's candidates are favoured about equally, so that one gate per
        # query and block is tight. The most favoured come first, to fill the top lists.
        favour = sum(scaling.keys(0.5, rows) for scaling in scalings)
        self.rows = rows[np.argsort(favour, kind="stable")]
        self._terms = np.stack([np.column_stack(s.at(self.rows)) for s in scalings], axis=1)
        self._blocks = cpus.spans(len(rows), BLOCK)
        starts = [block.start for block in self._blocks]
        self._widest = np.maximum.reduceat(self._terms[..., 0], starts)
        self._lowest = np.minimum.reduceat(self._terms[..., 1], starts)

    @cached_property
    def encoded(self) -> tuple[screen.Frame | None, Coded]:
        frame = screen.frame_of(self.unit, self.rows) if screen.int8_works() else None
        return frame, screen.encode(self.unit, self.rows, frame, right=True, threads=self.threads)

    def search(
        self, queries: np.ndarray, excluded: np.ndarray, answers: np.ndarray, top: int
    ) -> Ranking:
        """`queries` are unit rows. `answers` holds rows of the candidate set, padded with -1."""
        queries = frozen(queries, np.float32)
        distances = np.maximum(1 - cosines_at(queries, self.unit, answers), 0)
        keys = np.array([s.keys(distances, answers) for s in self.scalings])
        targets = keys.min(axis=2, initial=np.inf)
        targets[np.isinf(targets)] = -np.inf
        if len(queries) < FEW and "encoded" not in vars(self):
            frame, right = None, screen.encode(self.unit, self.rows, None, right=True)
        else:
            frame, right = self.encoded
        shape = (len(self.scalings), len(queries))
        result = Ranking(
            np.zeros(shape, np.int64), np.empty((*shape, top), np.int32), np.empty((*shape, top))
        )

        def work(span: slice) -> None:
            size = targets[:, span].size
            contest = _Contest(
                queries[span],
                frozen(excluded[span], np.int32),
                targets[:, span].flatten(),
                np.zeros(size, np.int64),
                np.full((size, top), np.inf),
                np.full((size, top), -1, np.int32),
            )
            self._scan(contest, frame, right)
            for whole, part in zip(
                result, (contest.counts, contest.rows, contest.keys), strict=True
            ):
                whole[:, span] = part.reshape(whole[:, span].shape)

        rounds = -(-len(queries) // (QUERIES * self.threads))
        size = max(-(-len(queries) // max(rounds * self.threads, 1)), FEW)
        with blas.single_threaded():
            list(cpus.in_order(work, cpus.spans(len(queries), size), self.threads))
        return result

    def _scan(self, contest: _Contest, frame: screen.Frame | None, right: Coded) -> None:
        everyone = slice(0, len(contest.queries))
        left = screen.encode(contest.queries, np.arange(everyone.stop), frame, right=False)
        sieve = screen.Screen(contest.queries, left, self.unit, right)

        hits, gates = room(everyone.stop), np.empty(everyone.stop + PANEL, np.float32)
        gates[everyone.stop :] = np.inf  # candidates keep no lists, so their gates stay shut

        def visit(tile: Tile) -> int:
            block = tile.first // BLOCK
            limits = self._widest[block], self._lowest[block]
            return _visit(self.unit, left, right, tile, self._terms, *limits, contest, hits, gates)

        for block in self._blocks:
            sieve.run(visit, everyone, block)


@borrowing
def _visit(
    unit: np.ndarray,
    left: Coded,
    right: Coded,
    tile: Tile,
    terms: np.ndarray,
    widest: np.ndarray,
    lowest: np.ndarray,
    contest: _Contest,
    hits: Hits,
    gates: np.ndarray,
) -> int:
    """Count the keys at or below each target, and keep the lowest ones."""
    queries, excluded, targets, counts, keys, rows = contest
    height, size, scalings = len(queries), unit.shape[1], terms.shape[1]
    # Empty top lists take in many rows whichever screen is used.
    budget = height * (8 * keys.shape[1] * scalings // (1 + tile.first // BLOCK) + PANEL)
    for column in range(tile.first, tile.last, PANEL):
        if (column - tile.first) % (8 * PANEL) == 0:
            for query in range(height):
                reach = -np.inf
                for s in range(scalings):
                    worst = max(targets[s * height + query], keys[s * height + query, -1])
                    reach = max(reach, (worst - lowest[s]) * widest[s])
                gates[query] = 1 - reach - 1e-6
        count = passing(left, right, tile, column, height, size, gates, gates[height:], hits)
        # Bounds alone decide most hits. The others move to the front of the list, to be computed
        # exactly. Branches on the data would be coin tosses, and signed indexes cost a test each.
        doubtful = np.uint64(0)
        for hit in range(count):
            i, j, upper = np.uint32(hits.left[hit]), np.uint32(hits.right[hit]), hits.upper[hit]
            near = max(1.0 - upper, 0.0)
            far = near + spread(left, i, right, j, tile, size)
            wanted, doubt = right.rows[j] != excluded[i], False
            for s in range(scalings):
                at, divisor, offset = np.uint64(s * height + i), terms[j, s, 0], terms[j, s, 1]
                limit = (targets[at] - offset) * divisor
                counts[at] += wanted & (far < limit)
                doubt |= (near <= limit + ROUNDING) & (limit <= far)
                doubt |= near <= (keys[at, -1] - offset) * divisor + ROUNDING
            hits.left[doubtful], hits.right[doubtful], hits.upper[doubtful] = i, j, upper
            doubtful += np.uint64(wanted & doubt)
        count = int(np.int64(doubtful))
        for hit in range(-AHEAD, count):
            if hit + AHEAD < min(count, 2 * PANEL):
                fetch(unit, right.rows[hits.right[hit + AHEAD]])
            if hit >= 0:
                i, j = np.uint32(hits.left[hit]), np.uint32(hits.right[hit])
                far = max(1.0 - hits.upper[hit], 0.0) + spread(left, i, right, j, tile, size)
                distance = max(1 - cosine(queries, i, unit, right.rows[j]), 0.0)
                for s in range(scalings):
                    at, divisor, offset = np.uint64(s * height + i), terms[j, s, 0], terms[j, s, 1]
                    key, counted = (
                        distance / divisor + offset,
                        far < (targets[at] - offset) * divisor,
                    )
                    counts[at] += (key <= targets[at]) & (not counted)
                    if key <= keys[at, -1]:
                        insert(keys, rows, at, key, right.rows[j])
        budget += height * PANEL // WORTHWHILE - count
        if budget < 0 and not tile.product.size:
            return column + PANEL
    return tile.last
