"""Exact ranks and top lists of single query vectors, under all affine scalings in one pass."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from derivbench.compute import blas, cpus
from derivbench.compute.compiled import frozen
from derivbench.search._kernel import screen
from derivbench.search._kernel.codes import Coded, Frame, encode
from derivbench.search._kernel.rank_scan import Contest, scratch_for, terms_of, visit
from derivbench.search._kernel.simd import PANEL
from derivbench.search.cosine import cosines_at
from derivbench.search.forms import Affine

BLOCK = 64 * PANEL
QUERIES = 1024
FEW = 24
"""Fewer queries than this do not repay encoding the space."""
STEP = 32  # between the candidates of a sample
MAX_THREADS = 32


class Ranking(NamedTuple):
    """For each scaling and query: the best answer's rank, and the top rows (-1 past the end)."""

    ranks: np.ndarray
    rows: np.ndarray
    keys: np.ndarray

    @staticmethod
    def joined(parts: Sequence["Ranking"]) -> "Ranking":
        """The parts' queries, one after the other."""
        return Ranking(*(np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)))


class Index:
    """A candidate set, ready to be searched under several scalings."""

    def __init__(
        self, unit: np.ndarray, rows: np.ndarray, scalings: Sequence[Affine], threads: int
    ) -> None:
        self.unit, self.scalings = frozen(unit, np.float32), scalings
        self.threads = min(threads, MAX_THREADS)
        # In this order, candidates that follow each other are favoured about equally, so that one
        # gate for a stretch of them is tight.
        favour = sum(scaling.keys(0.5, rows) for scaling in scalings)
        self.rows = rows[np.argsort(favour, kind="stable")]
        self._places = np.full(len(unit) + 1, -1, np.int32)  # the last is that of row -1
        self._places[self.rows] = np.arange(len(rows))
        self._terms = terms_of(np.stack([np.column_stack(s.at(self.rows)) for s in scalings], 1))

    @cached_property
    def encoded(self) -> tuple[Frame | None, Coded]:
        frame = screen.frame_for(self.unit, self.rows)
        return frame, encode(self.unit, self.rows, frame, right=True, threads=self.threads)

    @cached_property
    def _sample(self) -> "Index":
        return Index(self.unit, self.rows[::STEP], self.scalings, self.threads)

    def search(
        self, queries: np.ndarray, excluded: np.ndarray, answers: np.ndarray, top: int
    ) -> Ranking:
        """`queries` are unit rows. `answers` holds rows of the candidate set, padded with -1."""
        queries = frozen(queries, np.float32)
        distances = np.maximum(1 - cosines_at(queries, self.unit, answers), 0)
        keys = np.array([s.keys(distances, answers) for s in self.scalings])
        targets = keys.min(axis=2, initial=np.inf)
        targets[np.isinf(targets)] = -np.inf
        bars = self._likely_bars(queries, excluded, top)
        found = self._contest(queries, excluded, targets, bars, top)
        short = np.flatnonzero(((found.rows[..., -1] < 0) & np.isfinite(bars)).any(axis=0))
        if len(short):
            bars = np.full_like(targets[:, short], np.inf)
            again = self._contest(queries[short], excluded[short], targets[:, short], bars, top)
            for whole, part in zip(found, again, strict=True):
                whole[:, short] = part
        return found

    def _likely_bars(self, queries: np.ndarray, excluded: np.ndarray, top: int) -> np.ndarray:
        """Keys that `top` candidates stay under in 999 of 1,000 cases, judging by a sample.

        A list that starts with such a bar is spared most of the rows that would enter it and drop
        out again. One that stays short is searched again, so this affects speed only.
        """
        place = math.ceil(top / STEP + 3.3 * math.sqrt(top / STEP) + 1.5)
        pays = top >= 8 and 8 * STEP * place <= len(self.rows) <= 500 * STEP * top
        if len(queries) < FEW or not pays:
            return np.full((len(self.scalings), len(queries)), np.inf)
        unranked = np.full((len(queries), 1), -1)
        return self._sample.search(queries, excluded, unranked, place).keys[..., -1]

    def _contest(
        self,
        queries: np.ndarray,
        excluded: np.ndarray,
        targets: np.ndarray,
        bars: np.ndarray,
        top: int,
    ) -> Ranking:
        if len(queries) < FEW and "encoded" not in vars(self):
            frame, right = None, encode(self.unit, self.rows, None, right=True)
        else:
            frame, right = self.encoded
        shape = (*targets.shape, top)
        result = Ranking(np.zeros(shape[:2], np.int64), np.empty(shape, np.int32), np.empty(shape))
        # Queries whose answers lie far down need many rows exactly. Together, they share the loads.
        divisors, offsets = self._terms.exact[:: len(self.rows) // 999 + 1].mean(axis=0).T
        order = np.argsort(-((targets.T - offsets) * divisors).max(axis=1), kind="stable")

        def work(span: slice) -> None:
            own = order[span]
            size = len(targets) * len(own)
            contest = Contest(
                frozen(queries[own], np.float32),
                self._places[excluded[own]],
                targets[:, own].flatten(),
                np.zeros(size, np.int64),
                bars[:, own].reshape(size, 1).repeat(top, axis=1),
                np.full((size, top), -1, np.int32),
            )
            self._scan(contest, frame, right)
            parts = contest.counts, contest.rows, contest.keys
            for whole, part in zip(result, parts, strict=True):
                whole[:, own] = part.reshape(len(whole), len(own), *whole.shape[2:])

        rounds = -(-len(queries) // (QUERIES * self.threads))
        size = max(-(-len(queries) // max(rounds * self.threads, 1)), FEW)
        with blas.single_threaded():
            list(cpus.in_order(work, cpus.spans(len(queries), size), self.threads))
        return result

    def _scan(self, contest: Contest, frame: Frame | None, right: Coded) -> None:
        everyone = slice(0, len(contest.queries))
        left = encode(contest.queries, np.arange(everyone.stop), frame, right=False)
        sieve = screen.Screen(contest.queries, left, self.unit, right, frame)
        hits, scratch = screen.room(everyone.stop), scratch_for(contest)
        work = partial(visit, self.unit, self._terms, contest, hits, scratch)
        for block in cpus.spans(len(self.rows), BLOCK):
            sieve.run(work, everyone, block)
