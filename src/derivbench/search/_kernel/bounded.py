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
    found, own = [], slice(0, 0)
    for batch, recorded in _batches(formulas):
        own = slice(own.stop, own.stop + sum(len(formula.vectors) for formula in batch))
        if recorded:
            found.append(_one_pass(batch, recorded, unit, request.part(own)))
        else:
            width = batch[0].vectors[..., 0].size
            found.append(dense.search(_every_key(batch[0], unit), width, request.part(own)))
    return Ranking.joined(found)


def _batches(formulas: Iterable[Formula]) -> Iterator[tuple[list[Formula], Record | None]]:
    """Formulas with the same steps share a pass, up to a number of vectors."""
    batch: list[Formula] = []
    records: list[Record] = []

    def whole() -> tuple[list[Formula], Record]:
        return batch, Record(records[0].steps, np.concatenate([r.factors for r in records]))

    for formula in formulas:
        recorded = record(formula)
        full = sum(own.vectors[..., 0].size for own in [*batch, formula]) > VECTORS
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
        keys = formula.key(terms, *(own[rows] for own in formula.of_rows))
        if np.shape(keys) != terms.shape[1:]:
            raise InputError("`combine` must return the shape [test base, candidate]")
        return keys[None]

    return keys_of


def _one_pass(
    formulas: Sequence[Formula], recorded: Record, unit: np.ndarray, request: Request
) -> Ranking:
    rows, excluded, answers, top, threads = request
    ends = np.cumsum([0, *(len(formula.vectors) for formula in formulas)])
    parts = [(f, slice(*span)) for f, span in zip(formulas, pairwise(ends), strict=True)]
    tally = Tally(
        np.vstack([_keys(f, unit, answers[s]) for f, s in parts])[None], answers, excluded
    )
    distinct, places = _distinct(np.concatenate([formula.vectors for formula in formulas]))
    enclose, of_rows = (
        screen.Enclosure(distinct, unit, screen.ladder_for(unit, rows)),
        formulas[0].of_rows,
    )
    threads, patience = min(threads, MAX_THREADS), max(top, 48)

    def work(first: int) -> Ranking:
        found = tally.blank(top)
        limits = np.column_stack([tally.targets[0], np.full((len(places), 2), np.inf)])
        doubts = np.empty((len(places), patience + BLOCK), np.int32)
        lengths = np.zeros(len(places), np.int64)

        def settle(least: int) -> None:
            for formula, own in parts if lengths.max() >= least else ():
                if (longest := lengths[own].max()) >= least:
                    listed = np.arange(longest) < lengths[own, None]
                    chosen = np.where(listed, doubts[own, :longest], -1)
                    tally.add(found, _keys(formula, unit, chosen)[None], chosen, own)
                    lengths[own], limits[own, 1] = 0, found.keys[0, own, -1]

        share = rows[len(rows) * first // threads : len(rows) * (first + 1) // threads]
        # Short blocks at first, since all is in doubt until the top lists are full.
        for block in np.split(share, [PANEL, 4 * PANEL, *range(BLOCK, len(share), BLOCK)]):
            if len(block):
                padded = np.resize(block, -(-len(block) // PANEL) * PANEL)
                uppers, limits[:, 2] = enclose(padded)
                values = np.array([own[padded] for own in of_rows], float)
                masks = intervals.masks_of(recorded, places, limits, uppers, values)
                _collect(
                    masks, frozen(block, np.int32), tally.excluded, found.ranks[0], doubts, lengths
                )
                settle(patience)
        settle(1)
        return found

    with blas.single_threaded():
        return tally.merged(list(cpus.in_order(work, range(threads), threads)))


def _keys(formula: Formula, unit: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each query's keys for rows of its own. Row -1 gets infinity."""
    terms = np.array([cosines_at(term, unit, rows) for term in formula.vectors.swapaxes(0, 1)])
    terms[:, rows < 0] = 0
    with np.errstate(all="ignore"):  # about the places of row -1; NaN is reported later
        keys = formula.key(terms, *(own[rows] for own in formula.of_rows))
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
            own = rows[panel * PANEL : (panel + 1) * PANEL]
            wanted = -1 if len(own) == PANEL else (1 << len(own)) - 1
            for j in range(len(own) if own[0] <= excluded[query] <= own[-1] else 0):
                wanted &= ~(int(own[j] == excluded[query]) << j)
            counts[query] += bit_count(masks[query, 0, panel] & wanted)
            doubt = masks[query, 1, panel] & wanted
            while doubt:
                doubts[query, lengths[query]] = own[lowest_bit(doubt)]
                doubt &= doubt - 1
                lengths[query] += 1
