"""Exact ranks and top lists for any key function, by computing every key block by block.

This is the general path: some twenty times slower than `ranks.py`, but it assumes nothing.
"""

from collections.abc import Callable

import numpy as np

from derivbench.compute import blas, cpus
from derivbench.search._kernel.tally import MAX_THREADS, Request, Tally
from derivbench.search.table import Ranking

CELLS = 1 << 17


def search(keys_of: Callable[[np.ndarray], np.ndarray], width: int, request: Request) -> Ranking:
    """`keys_of(rows)` gives keys [scaling, query, row], from `width` cosines for each row."""
    rows, excluded, answers, top, threads = request
    size = min(max(CELLS // width, 48), 3072)
    wanted, places = np.unique(np.where(answers < 0, rows[0], answers), return_inverse=True)
    answer_keys = np.full((len(keys_of(rows[:1])), *answers.shape), np.inf)
    for span in cpus.spans(len(wanted), size):
        in_span = (span.start <= places) & (places < span.stop)
        i, j = np.nonzero(in_span & (answers >= 0))
        answer_keys[:, i, j] = keys_of(wanted[span])[:, i, places[i, j] - span.start]
    tally = Tally(answer_keys, answers, excluded)
    everyone = slice(0, len(excluded))
    blocks = cpus.spans(len(rows), size)
    threads = min(threads, MAX_THREADS)

    def work(first: int) -> Ranking:
        part = tally.blank(top)
        for block in blocks[first::threads]:
            tally.add(part, keys_of(rows[block]), rows[None, block], everyone)
        return part

    with blas.single_threaded():
        return tally.merged(list(cpus.in_order(work, range(threads), threads)))
