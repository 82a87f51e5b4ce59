"""Exact ranks and top lists under formulas, computing only the keys in doubt."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from derivbench.compute import blas, cpus
from derivbench.compute.compiled import allocation_free, frozen
from derivbench.config.errors import InputError
from derivbench.search._kernel import dense, intervals, screen
from derivbench.search._kernel.masks import bit_count, lowest_bit
from derivbench.search._kernel.product import PANEL
from derivbench.search._kernel.recording import Record, record
from derivbench.search._kernel.tally import MAX_THREADS, Request, Tally
from derivbench.search.cosine import cosines, cosines_at
from derivbench.search.formula import VECTORS, Formula
from derivbench.search.table import Ranking

BLOCK = 17 * PANEL  # a power of two would crowd the cache's sets


def search(formulas: Iterable[Formula], unit: np.ndarray, request: Request) -> Ranking:
    """The formulas' queries follow each other in the request."""
    found, done = [], 0
    for batch, recorded in _batches(formulas):
        queries = sum(len(formula.vectors) for formula in batch)
        part = request.part(slice(done, done + queries))
        done += queries
        if recorded:
            found.append(_one_pass(batch, recorded, unit, part))
        else:
            found.append(dense.search(_every_key(batch[0], unit), _vectors_of(batch[0]), part))
    return Ranking.joined(found)


def _vectors_of(formula: Formula) -> int:
    queries, terms, _ = formula.vectors.shape
    return queries * terms


def _batches(formulas: Iterable[Formula]) -> Iterator[tuple[list[Formula], Record | None]]:
    """Formulas with the same steps share a pass, up to a number of vectors."""
    batch: list[Formula] = []
    records: list[Record] = []

    def whole() -> tuple[list[Formula], Record]:
        return batch, Record(records[0].steps, np.concatenate([r.factors for r in records]))

    for formula in formulas:
        recorded = record(formula)
        full = sum(map(_vectors_of, [*batch, formula])) > VECTORS
        if batch and (full or not recorded or recorded.steps != records[0].steps):
            yield whole()
            batch, records = [], []
        if recorded:
            batch.append(formula)
            records.append(recorded)
        else:
            yield [formula], None
    if batch:
        yield whole()


def _distinct(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct vectors, and their places [query, term]."""
    distinct, places = np.unique(vectors.reshape(-1, vectors.shape[2]), axis=0, return_inverse=True)
    return distinct, frozen(places.reshape(vectors.shape[:2]), np.int64)


def _every_key(formula: Formula, unit: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    distinct, places = _distinct(formula.vectors)

    def keys_of(rows: np.ndarray) -> np.ndarray:
        terms = cosines(distinct, unit[rows])[places.T]
        keys = formula.key(terms, *(values[rows] for values in formula.of_rows))
        if np.shape(keys) != terms.shape[1:]:
            raise InputError("`combine` must return the shape [test base, candidate]")
        return keys[None]

    return keys_of


def _one_pass(
    formulas: Sequence[Formula], recorded: Record, unit: np.ndarray, request: Request
) -> Ranking:
    rows, excluded, answers, top, threads = request
    ends = np.cumsum([0, *(len(formula.vectors) for formula in formulas)])
    spans = [slice(start, stop) for start, stop in pairwise(ends)]
    parts = list(zip(formulas, spans, strict=True))
    answer_keys = np.vstack([_keys(formula, unit, answers[span]) for formula, span in parts])
    tally = Tally(answer_keys[None], answers, excluded)
    distinct, places = _distinct(np.concatenate([formula.vectors for formula in formulas]))
    enclose = screen.Enclosure(distinct, unit, screen.ladder_for(unit, rows))
    patience = max(top, 48)  # rows in doubt that a query gathers before their keys are computed

    def work(share: np.ndarray) -> Ranking:
        found = tally.blank(top)
        limits = np.full((len(places), 3), np.inf)
        targets, bars, spreads = limits.T
        targets[:] = tally.targets[0]
        doubts = np.empty((len(places), patience + BLOCK), np.int32)
        lengths = np.zeros(len(places), np.int64)

        def settle(least: int) -> None:
            if lengths.max() < least:
                return
            for formula, span in parts:
                longest = lengths[span].max()
                if longest >= least:
                    listed = np.arange(longest) < lengths[span, None]
                    chosen = np.where(listed, doubts[span, :longest], -1)
                    tally.add(found, _keys(formula, unit, chosen)[None], chosen, span)
                    lengths[span] = 0
                    bars[span] = found.keys[0, span, -1]

        # Short blocks at first, since all is in doubt until the top lists are full.
        blocks = np.split(share, [PANEL, 4 * PANEL, *range(BLOCK, len(share), BLOCK)])
        for block in filter(len, blocks):
            padded = screen.in_whole_panels(block)
            uppers, spreads[:] = enclose(padded)
            values = np.array([of_rows[padded] for of_rows in formulas[0].of_rows], float)
            masks = intervals.masks_of(recorded, places, limits, uppers, values)
            block = frozen(block, np.int32)
            _collect(masks, block, tally.excluded, found.ranks[0], doubts, lengths)
            settle(patience)
        settle(1)
        return found

    threads = min(threads, MAX_THREADS)
    with blas.single_threaded():
        return tally.merged(list(cpus.in_order(work, np.array_split(rows, threads), threads)))


def _keys(formula: Formula, unit: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each query's keys for rows of its own. Row -1 gets infinity."""
    terms = np.array([cosines_at(term, unit, rows) for term in formula.vectors.swapaxes(0, 1)])
    terms[:, rows < 0] = 0
    with np.errstate(all="ignore"):  # about the places of row -1; NaN is reported later
        keys = formula.key(terms, *(values[rows] for values in formula.of_rows))
    return frozen(np.where(rows < 0, np.inf, keys), np.float64)


@allocation_free
def _collect(
    masks: np.ndarray,
    rows: np.ndarray,
    excluded: np.ndarray,
    counts: np.ndarray,
    doubts: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """Count one mask's rows, and add the other's to each query's doubts. `rows` ascend."""
    for query in range(len(masks)):
        for panel in range(masks.shape[2]):
            members = rows[panel * PANEL : (panel + 1) * PANEL]
            wanted = -1 if len(members) == PANEL else (1 << len(members)) - 1
            if members[0] <= excluded[query] <= members[-1]:
                for j in range(len(members)):
                    wanted &= ~(int(members[j] == excluded[query]) << j)
            counts[query] += bit_count(masks[query, 0, panel] & wanted)
            doubt = masks[query, 1, panel] & wanted
            while doubt:
                doubts[query, lengths[query]] = members[lowest_bit(doubt)]
                doubt &= doubt - 1
                lengths[query] += 1
