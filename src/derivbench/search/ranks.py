"""Exact ranks and top lists of single query vectors, under all affine scalings in one pass."""

import math
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from derivbench.compute import blas, cpus
from derivbench.compute.compiled import frozen
from derivbench.search._kernel import rank_scan, screen, sharing
from derivbench.search._kernel.bars import from_neighbors
from derivbench.search._kernel.frames import STRAY, WORTHWHILE, Frame, Workload
from derivbench.search._kernel.rank_scan import Batch, Candidates
from derivbench.search.cosine import cosines_at
from derivbench.search.forms import Affine
from derivbench.search.table import Ranking, Sums

QUERIES = 1024  # of one batch
FEW = 48
"""Fewer queries than this do not repay encoding the space."""
STEP = 32  # between the candidates of a sample
MAX_THREADS = 32
MOST_SHARING = 16_000  # queries of one batch whose products are shared


class _Queries(NamedTuple):
    vectors: np.ndarray
    excluded: np.ndarray
    targets: np.ndarray  # [scaling, query]: the best answer's key, or -inf without an answer
    bars: np.ndarray  # [scaling, query]: a top list takes no key above this

    def take(self, chosen: np.ndarray) -> "_Queries":
        vectors, excluded, targets, bars = self
        return _Queries(vectors[chosen], excluded[chosen], targets[:, chosen], bars[:, chosen])


class Index:
    """A candidate set, ready to be searched under several scalings."""

    def __init__(
        self,
        unit: np.ndarray,
        rows: np.ndarray,
        scalings: Sequence[Affine],
        threads: int,
        neighbors: np.ndarray | None = None,
    ) -> None:
        """`neighbors` are the indices of the space's table, which speed up short top lists."""
        self._neighbors = neighbors
        self.unit, self.scalings = frozen(unit, np.float32), scalings
        self.threads = min(threads, MAX_THREADS)
        # In this order, candidates that follow each other are favoured about equally, so that one
        # gate for a stretch of them is tight.
        favour = sum(scaling.keys(0.5, rows) for scaling in scalings)
        self.rows = rows[np.argsort(favour, kind="stable")]
        self._places = np.full(len(unit) + 1, -1, np.int32)  # the last is that of row -1
        self._places[self.rows] = np.arange(len(rows))
        terms = [np.column_stack(scaling.at(self.rows)) for scaling in scalings]
        self._terms = rank_scan.terms_of(np.stack(terms, axis=1))
        self._lock = threading.Lock()
        self._asked = 0
        self._turned = False
        self._codings: list[Candidates] = []

    def search(
        self,
        queries: np.ndarray,
        excluded: np.ndarray,
        answers: np.ndarray,
        top: int,
        sums: Iterable[Sums] = (),
    ) -> Ranking:
        """`queries` are unit rows. `answers` holds rows of the candidate set, padded with -1."""
        queries = frozen(queries, np.float32)
        distances = np.maximum(1 - cosines_at(queries, self.unit, answers), 0)
        keys = np.array([scaling.keys(distances, answers) for scaling in self.scalings])
        targets = keys.min(axis=2, initial=np.inf)
        targets[np.isinf(targets)] = -np.inf
        bars, loose = self._sure_bars(queries, excluded, answers, top)
        likely = self._likely_bars(queries[loose], excluded[loose], top)
        bars[:, loose] = np.minimum(bars[:, loose], likely)
        asked = _Queries(queries, excluded, targets, bars)
        with blas.single_threaded():
            found = self._rank(asked, top, self._worth_sharing(sums, len(queries)))
            unfilled = (found.rows[..., -1] < 0) & np.isfinite(asked.bars)
            short = np.flatnonzero(unfilled.any(axis=0))
            if len(short):
                asked.bars.fill(np.inf)
                for whole, part in zip(found, self._rank(asked.take(short), top), strict=True):
                    whole[:, short] = part
        return found

    def _sure_bars(
        self, queries: np.ndarray, excluded: np.ndarray, answers: np.ndarray, top: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """From the neighbor table, with a mark on the queries whose bars are of little use."""
        nothing = np.full((len(self.scalings), len(queries)), np.inf), np.ones(len(queries), bool)
        if self._neighbors is None or top > min(self._neighbors.shape[1], 32):
            return nothing
        if len(self.rows) < rank_scan.BLOCK or not len(queries):
            return nothing
        neighbors = self._neighbors[:, : max(top, 15)]
        walk = partial(from_neighbors, self.unit, self._places, neighbors, self.scalings)
        starts = np.column_stack([excluded, answers[:, :1]])

        def bars_of(span: slice) -> tuple[np.ndarray, np.ndarray]:
            return walk(queries[span], excluded[span], starts[span], top)

        walks = cpus.in_order(bars_of, self._spans(len(queries)), self.threads)
        bars, climbing = map(np.hstack, zip(*walks, strict=True))
        return bars, climbing

    def _likely_bars(self, queries: np.ndarray, excluded: np.ndarray, top: int) -> np.ndarray:
        """Keys that `top` candidates stay under in 999 of 1,000 cases, judging by a sample.

        A list that stays short of its bar is searched again, so this affects speed only.
        """
        place = math.ceil(top / STEP + 3.3 * math.sqrt(top / STEP) + 1.5)
        pays = top >= 8 and 8 * STEP * place <= len(self.rows) <= 500 * STEP * top
        if len(queries) < FEW or not pays:
            return np.full((len(self.scalings), len(queries)), np.inf)
        unranked = np.full((len(queries), 1), -1)
        return self._sample.search(queries, excluded, unranked, place).keys[..., -1].copy()

    @cached_property
    def _sample(self) -> "Index":
        return Index(self.unit, self.rows[::STEP], self.scalings, self.threads)

    def _worth_sharing(self, given: Iterable[Sums], queries: int) -> list[Sums]:
        """The costliest first. Each is one thread's work, and must not keep the others waiting."""
        paying = [
            sums.take(np.lexsort((sums.used(), sums.places[:, 0])))  # these share cached terms
            for sums in given
            if sharing.cost(sums) < min(len(sums.members), queries / self.threads)
            and len(sums.members) <= MOST_SHARING
        ]
        return (
            sorted(paying, key=sharing.cost, reverse=True) if paying and self._fine.ladder else []
        )

    @cached_property
    def _fine(self) -> Candidates:
        return self._coded(
            [frame for frame in screen.ladder_for(self.unit, self.rows) if frame.fine]
        )

    def _rank(self, asked: _Queries, top: int, shared: Sequence[Sums] = ()) -> Ranking:
        shape = (*asked.targets.shape, top)
        result = Ranking(np.zeros(shape[:2], np.int64), np.empty(shape, np.int32), np.empty(shape))

        def work(job: tuple[Callable[[Batch], None], np.ndarray]) -> None:
            scan, members = job
            batch = self._batch(asked.take(members), top)
            scan(batch)
            result.ranks[:, members] = batch.counts.reshape(-1, len(members))
            result.rows[:, members] = batch.rows.reshape(-1, len(members), top)
            result.keys[:, members] = batch.keys.reshape(-1, len(members), top)

        jobs = []
        alone = np.ones(len(asked.vectors), bool)
        for sums in shared:
            jobs.append(
                (partial(rank_scan.scan_sums, candidates=self._fine, sums=sums), sums.members)
            )
            alone[sums.members] = False
        for candidates, members in self._by_difficulty(asked, np.flatnonzero(alone), top):
            scan = partial(rank_scan.scan, candidates=candidates)
            jobs += [(scan, members[span]) for span in self._spans(len(members))]
        list(cpus.in_order(work, jobs, self.threads))
        return result

    def _spans(self, queries: int) -> list[slice]:
        """Batches of equal size, as many for each thread."""
        rounds = max(math.ceil(queries / (QUERIES * self.threads)), 1)
        return cpus.spans(queries, max(math.ceil(queries / (rounds * self.threads)), FEW))

    def _batch(self, asked: _Queries, top: int) -> Batch:
        size = asked.targets.size
        return Batch(
            frozen(asked.vectors, np.float32),
            self._places[asked.excluded],
            asked.targets.flatten(),
            np.zeros(size, np.int64),
            asked.bars.reshape(size, 1).repeat(top, axis=1),
            np.full((size, top), -1, np.int32),
        )

    def _by_difficulty(
        self, asked: _Queries, chosen: np.ndarray, top: int
    ) -> list[tuple[Candidates, np.ndarray]]:
        """The chosen queries in groups, the hardest first, each with the cheapest codes for it.

        An answer that lies far down, among many rows of about its distance, needs finer codes.
        """
        if not len(chosen):
            return []
        # Queries of like depth need the same rows exactly. Together, they share the loads.
        divisors, offsets = self._terms.exact[:: len(self.rows) // 999 + 1].mean(axis=0).T
        depths = ((asked.targets.T[chosen] - offsets) * divisors).max(axis=1)
        codings = self._coded_for(asked.vectors[chosen], 1 - depths, top)
        waiting = chosen[np.argsort(-depths, kind="stable")]
        if len(waiting) < 4 * FEW or len(self.rows) < rank_scan.BLOCK or not codings[0].ladder:
            return [(codings[-1], waiting)]
        # A list without a bar is full before long, and then takes in next to nothing.
        settled = asked._replace(bars=np.where(np.isinf(asked.bars), -np.inf, asked.bars))
        shares = np.array([self._shares_in_doubt(settled, waiting, each) for each in codings])
        products = np.array([[each.ladder[0].cost] for each in codings])
        costs = np.where(shares < 1 / WORTHWHILE, products + STRAY * shares, np.inf)
        cheapest = np.where(np.isfinite(costs).any(axis=0), costs.argmin(axis=0), -1)
        groups = [(each, waiting[cheapest == number]) for number, each in enumerate(codings)]
        return [(codings[-1], waiting[cheapest < 0]), *reversed(groups)]

    def _shares_in_doubt(
        self, asked: _Queries, chosen: np.ndarray, candidates: Candidates
    ) -> np.ndarray:
        def probe(span: slice) -> np.ndarray:
            return rank_scan.shares_in_doubt(self._batch(asked.take(chosen[span]), 1), candidates)

        parts = cpus.in_order(probe, self._spans(len(chosen)), self.threads)
        return np.concatenate([np.empty(0), *parts])

    def _coded_for(self, queries: np.ndarray, floors: np.ndarray, top: int) -> list[Candidates]:
        """The candidates' heads, if any, and whole rows, as well coded as the queries repay."""
        with self._lock:
            self._asked += len(queries)
            if self._asked < FEW:
                return [self._coded([])]
            work = Workload(self._asked, top, queries, floors)
            turn = work.repays_turning(len(self.rows), self.unit.shape[1])
            if not self._codings or turn != self._turned:
                ladder = screen.ladder_for(self.unit, self.rows, work)
                self._codings, self._turned = [], turn
                if ladder and ladder[0].has_tail:
                    self._codings.append(self._coded(ladder))
                    ladder = ladder[1:]
                self._codings.append(self._coded(ladder))
            return self._codings

    def _coded(self, ladder: list[Frame]) -> Candidates:
        right = screen.first_codes(self.unit, self.rows, ladder, right=True, threads=self.threads)
        return Candidates(self.unit, self._terms, ladder, right)
