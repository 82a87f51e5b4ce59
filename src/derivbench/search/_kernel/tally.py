"""From keys that were computed in NumPy, in any order and on several threads, to a ranking."""

from typing import NamedTuple

import numpy as np

from derivbench.compute.compiled import allocation_free, frozen
from derivbench.config.errors import InputError
from derivbench.search.cosine import insert
from derivbench.search.table import Ranking

MAX_THREADS = 16


class Request(NamedTuple):
    rows: np.ndarray  # the candidates, ascending
    excluded: np.ndarray  # one row for each query
    answers: np.ndarray  # [query, answer], padded with -1
    top: int
    threads: int

    def part(self, span: slice) -> "Request":
        return self._replace(excluded=self.excluded[span], answers=self.answers[span])


class Tally:
    def __init__(self, keys: np.ndarray, answers: np.ndarray, excluded: np.ndarray) -> None:
        """`keys` [scaling, query, answer] are those of the answers, with infinity for row -1."""
        self.winners = frozen(answers[np.arange(len(answers)), keys.argmin(axis=2)], np.int32)
        self.targets = frozen(np.where(self.winners < 0, -np.inf, keys.min(axis=2)), np.float64)
        self.excluded = frozen(excluded, np.int32)

    def blank(self, top: int) -> Ranking:
        """For one thread. Its ranks count the other rows that are at least as good."""
        shape = (*self.targets.shape, top)
        counts = np.zeros(shape[:2], np.int64)
        return Ranking(counts, np.full(shape, -1, np.int32), np.full(shape, np.inf))

    def add(self, part: Ranking, keys: np.ndarray, rows: np.ndarray, queries: slice) -> None:
        """`keys` is [scaling, query, place]; `rows` has a line for each query, or one for all."""
        given = frozen(keys, np.float64), frozen(rows, np.int32)
        if not _add(*given, queries.start, self.excluded, self.winners, self.targets, part):
            raise InputError("its scores hold NaN")

    def merged(self, parts: list[Ranking]) -> Ranking:
        rows = np.concatenate([part.rows for part in parts], axis=2)
        keys = np.concatenate([part.keys for part in parts], axis=2)
        top = parts[0].rows.shape[2]
        order = np.lexsort((rows.view(np.uint32), keys), axis=2)[..., :top]
        ranks = np.where(self.winners < 0, 0, 1 + sum(part.ranks for part in parts))
        return Ranking(
            ranks, np.take_along_axis(rows, order, 2), np.take_along_axis(keys, order, 2)
        )


@allocation_free
def _add(
    keys: np.ndarray,
    rows: np.ndarray,
    first: int,
    excluded: np.ndarray,
    winners: np.ndarray,
    targets: np.ndarray,
    part: Ranking,
) -> bool:
    for s in range(keys.shape[0]):
        best_keys, best_rows = part.keys[s], part.rows[s]
        for i in range(keys.shape[1]):
            candidates, query = rows[i % len(rows)], first + i
            for j in range(keys.shape[2]):
                key, row = keys[s, i, j], candidates[j]
                if row >= 0 and row != excluded[query]:
                    if np.isnan(key):
                        return False
                    part.ranks[s, query] += (key <= targets[s, query]) & (row != winners[s, query])
                    if key <= best_keys[query, -1]:
                        insert(best_keys, best_rows, query, key, row)
    return True
