"""Exact ranks and top lists for any key function, by computing every key block by block.

This is the general path: about ten times slower than `ranks.py`, but it assumes nothing.
"""

from collections.abc import Callable

import numpy as np

from derivbench import blas, cpus
from derivbench.compiled import borrowing, frozen
from derivbench.errors import InputError
from derivbench.search.cosine import insert
from derivbench.search.ranks import Ranking

CELLS = 1 << 17
MAX_THREADS = 16


def search(
    keys_of: Callable[[np.ndarray], np.ndarray],
    width: int,
    rows: np.ndarray,
    excluded: np.ndarray,
    answers: np.ndarray,
    top: int,
    threads: int,
) -> Ranking:
    """`keys_of(rows)` gives keys [scaling, query, row], from `width` cosines for each row."""
    size = min(max(CELLS // width, 48), 3072)
    queries = np.arange(len(excluded))
    wanted, places = np.unique(np.where(answers < 0, rows[0], answers), return_inverse=True)
    own = np.full((len(keys_of(rows[:1])), *answers.shape), np.inf)
    for span in cpus.spans(len(wanted), size):
        i, j = np.nonzero((span.start <= places) & (places < span.stop) & (answers >= 0))
        own[:, i, j] = keys_of(wanted[span])[:, i, places[i, j] - span.start]
    best = own.argmin(axis=2)
    winners, targets = answers[queries, best].astype(np.int32), own.min(axis=2)
    blocks, threads = cpus.spans(len(rows), size), min(threads, MAX_THREADS)

    def work(first: int) -> Ranking:
        shape = (*targets.shape, top)
        part = Ranking(
            np.zeros(shape[:2], np.int64), np.full(shape, -1, np.int32), np.full(shape, np.inf)
        )
        for block in blocks[first::threads]:
            keys = frozen(keys_of(rows[block]), np.float64)
            if not _tally(
                keys,
                frozen(rows[block], np.int32),
                frozen(excluded, np.int32),
                winners,
                targets,
                part,
            ):
                raise InputError("its scores hold NaN")
        return part

    with blas.single_threaded():
        parts = list(cpus.in_order(work, range(threads), threads))
    found, keys = (np.concatenate([part[n] for part in parts], axis=2) for n in (1, 2))
    order = np.lexsort((found.view(np.uint32), keys), axis=2)[..., :top]
    ranks = np.where(winners < 0, 0, 1 + sum(part.ranks for part in parts))
    return Ranking(ranks, np.take_along_axis(found, order, 2), np.take_along_axis(keys, order, 2))


@borrowing
def _tally(
    keys: np.ndarray,
    rows: np.ndarray,
    excluded: np.ndarray,
    winners: np.ndarray,
    targets: np.ndarray,
    part: Ranking,
) -> bool:
    for s in range(keys.shape[0]):
        best_keys, best_rows = part.keys[s], part.rows[s]
        for i in range(keys.shape[1]):
            for j in range(keys.shape[2]):
                key = keys[s, i, j]
                if rows[j] != excluded[i]:
                    if np.isnan(key):
                        return False
                    part.ranks[s, i] += (key <= targets[s, i]) & (rows[j] != winners[s, i])
                    if key <= best_keys[i, -1]:
                        insert(best_keys, best_rows, i, key, rows[j])
    return True
