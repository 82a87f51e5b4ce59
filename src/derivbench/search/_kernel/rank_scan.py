"""The compiled loop of `ranks.py`: a batch of queries against all candidates, tile by tile."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from derivbench.compute import cpus
from derivbench.compute.compiled import address, allocation_free, fetch, frozen
from derivbench.search._kernel import screen
from derivbench.search._kernel.codes import Coded
from derivbench.search._kernel.frames import WORTHWHILE, Frame
from derivbench.search._kernel.masks import (
    bit_count,
    lowest_bit,
    placing,
    reaching,
    reaching_lines,
)
from derivbench.search._kernel.product import PANEL, STRIP
from derivbench.search._kernel.screen import Hits, Tile, bounds, margin_of, present
from derivbench.search._kernel.sharing import UNMIXED, Mixture, mixed_bounds, mixture_of
from derivbench.search.cosine import cosine, insert
from derivbench.search.table import Sums

BLOCK = 64 * PANEL
STRETCH = 16  # panels that share their gates
FEW = 2  # pairs of a panel that are computed exactly in less time than their bounds are judged
RECODING = 4  # exact cosines that take as long as coding a row for the next product
EXTREME = 1e15  # a panel with terms beyond this could overflow float32, so it is computed exactly


class Batch(NamedTuple):
    """Queries and their running results. Arrays over scalings and queries are flat."""

    queries: np.ndarray
    excluded: np.ndarray  # places among the candidates, or -1
    targets: np.ndarray  # the best answer's key; -inf where there is none
    counts: np.ndarray  # of the keys at or below each target
    keys: np.ndarray  # of the top lists
    rows: np.ndarray


class Terms(NamedTuple):
    """The candidates' divisors and offsets, in the order in which they are visited."""

    exact: np.ndarray  # [candidate, scaling, (divisor, offset)]
    panels: np.ndarray  # float32 [panel, scaling and term of `placing`, column]
    widest: np.ndarray  # divisor of each panel and scaling
    lowest: np.ndarray  # offset of each panel and scaling
    rounding: np.ndarray  # how far each panel's tests in float32 can be off, in cosines


class Candidates(NamedTuple):
    """A candidate set with the codes of its ladder's first product."""

    unit: np.ndarray
    terms: Terms
    ladder: Sequence[Frame]
    right: Coded


class Scratch(NamedTuple):
    gates: np.ndarray  # each query's least cosine that can matter, padded by a strip
    worst: np.ndarray  # the last key of each top list, close together for the cache
    under: np.ndarray  # one mask per scaling
    zeros: np.ndarray  # the candidates' radii, where the queries' cover all
    infinities: np.ndarray  # the gates of the candidates, which have no lists


def terms_of(exact: np.ndarray) -> Terms:
    padded = np.pad(exact, ((0, -len(exact) % PANEL), (0, 0), (0, 0)), "edge")
    panels = padded.reshape(-1, PANEL, 2 * exact.shape[1]).swapaxes(1, 2).copy()
    divisors, offsets = panels[:, ::2], panels[:, 1::2]
    widest, lowest = divisors.max(axis=2), offsets.min(axis=2)
    extreme = (divisors.min(axis=(1, 2)) < 1 / EXTREME) | (abs(panels).max(axis=(1, 2)) > EXTREME)
    panels[extreme] = 1
    shifts = panels[:, 1::2] = -offsets * divisors
    # A close call in `placing` is off by less than (15 + 5 * |shift|) * 2^-24, apart from what the
    # radii have room for. The rest covers cosines just above 1, whose distance counts as 0.
    rounding = (32 + 8 * abs(shifts).max(axis=(1, 2))) * 2.0**-24
    rounding[extreme] = np.inf
    return Terms(exact, panels.astype(np.float32), widest, lowest, rounding)


def scan(batch: Batch, candidates: Candidates) -> None:
    """Fill in the batch's counts and top lists."""
    unit, terms, ladder, right = candidates
    left, hits, scratch = _prepare(batch, ladder)
    sieve = screen.Screen(batch.queries, left, unit, right, ladder)
    visit = partial(_visit, unit, terms, batch, UNMIXED, hits, scratch)
    for block in cpus.spans(len(right.rows), BLOCK):
        sieve.run(visit, slice(0, len(batch.queries)), block)


def scan_sums(batch: Batch, candidates: Candidates, sums: Sums) -> None:
    """The same from the products of the queries' terms, or by float32 where they decide little."""
    unit, terms, ladder, right = candidates
    uncoded, hits, scratch = _prepare(batch, [])
    vectors = frozen(sums.terms, np.float32)
    left = screen.first_codes(vectors, np.arange(len(vectors)), ladder, right=False)
    mixture = mixture_of(sums, batch.queries, left, right)
    sieve = screen.Screen(batch.queries, uncoded, unit, right, [])
    visit = partial(_visit, unit, terms, batch, UNMIXED, hits, scratch)
    everyone = slice(0, len(batch.queries))
    for block in cpus.spans(len(right.rows), BLOCK):
        tile = Tile(0, everyone.stop, block.start, block.stop, screen.NO_PRODUCT)
        reached = _visit(unit, terms, batch, mixture, hits, scratch, left, right, tile)
        if reached < block.stop:
            sieve.run(visit, everyone, slice(reached, block.stop))


def shares_in_doubt(batch: Batch, candidates: Candidates) -> np.ndarray:
    """For each query, about how many of the candidates the first product leaves undecided."""
    unit, terms, ladder, right = candidates
    left, hits, scratch = _prepare(batch, ladder)
    height, whole_panels = len(batch.queries), len(right.rows) // PANEL
    tile = Tile(0, height, 0, len(right.rows), screen.NO_PRODUCT)
    count = min(whole_panels // 128 + 2, 16)
    panels = ((np.arange(count) + 0.5) * whole_panels / count).astype(int)
    doubts = np.zeros(height)
    for panel in panels.tolist():
        _set_gates(panel, terms, batch, scratch)
        column = panel * PANEL
        found = _sift(unit, left, right, tile, column, terms, batch, UNMIXED, hits, scratch)
        doubts += np.bincount(hits.left[:found], minlength=height)
    return doubts / (count * PANEL)


def _prepare(batch: Batch, ladder: Sequence[Frame]) -> tuple[Coded, Hits, Scratch]:
    height = len(batch.queries)
    left = screen.first_codes(batch.queries, np.arange(height), ladder, right=False)
    scratch = Scratch(
        np.zeros(height + STRIP, np.float32),
        batch.keys[:, -1].copy(),
        np.empty(len(batch.targets) // height, np.int64),
        np.zeros(PANEL, np.float32),
        np.full(PANEL, np.inf, np.float32),
    )
    return left, screen.hits_for(height), scratch


@allocation_free
def _visit(
    unit: np.ndarray,
    terms: Terms,
    batch: Batch,
    mixture: Mixture,
    hits: Hits,
    scratch: Scratch,
    left: Coded,
    right: Coded,
    tile: Tile,
) -> int:
    """Count the keys at or below each target, and keep the lowest ones."""
    height = len(batch.queries)
    # Top lists take in many rows at first, whichever screen is used.
    budget = 8 * batch.keys.size // (1 + tile.first // 4096) + height * PANEL
    for column in range(tile.first, tile.last, PANEL):
        if (column - tile.first) % (STRETCH * PANEL) == 0:
            _set_gates(column // PANEL, terms, batch, scratch)
        for top in range(0, len(mixture.uppers), STRIP):
            bounds(left, right, tile, top, column, mixture.uppers[top:])
        count = _sift(unit, left, right, tile, column, terms, batch, mixture, hits, scratch)
        _settle(unit, right.rows, terms.exact, batch, hits, scratch, count)
        budget += height * PANEL // WORTHWHILE + RECODING * PANEL - count
        if budget < 0 and not tile.product.size:
            return column + PANEL
    return tile.last


@allocation_free
def _set_gates(first: int, terms: Terms, batch: Batch, scratch: Scratch) -> None:
    """For the stretch of panels that starts at `first`."""
    height = len(batch.queries)
    for s in range(terms.exact.shape[1]):
        widest, lowest, rounding = 0.0, np.inf, 0.0
        for panel in range(first, min(first + STRETCH, len(terms.widest))):
            widest = max(widest, terms.widest[panel, s])
            lowest = min(lowest, terms.lowest[panel, s])
            rounding = max(rounding, terms.rounding[panel])
        for query in range(height):
            at = s * height + query
            highest_key = max(batch.targets[at], scratch.worst[at])
            farthest = max((highest_key - lowest) * widest, -1.0)  # finite, without a list too
            gate = 1 - farthest - rounding
            scratch.gates[query] = min(gate, scratch.gates[query] if s else np.inf)


@allocation_free
def _sift(
    unit: np.ndarray,
    left: Coded,
    right: Coded,
    tile: Tile,
    column: int,
    terms: Terms,
    batch: Batch,
    mixture: Mixture,
    hits: Hits,
    scratch: Scratch,
) -> int:
    """Count the pairs of one panel that their bounds decide. List the rest, and say how many."""
    height, size = batch.queries.shape
    scalings = terms.exact.shape[1]
    count, fetched = np.uint64(0), 0
    inside, margin = present(tile, column), margin_of(tile, size)
    is_mixed = len(mixture.used) > 0
    radii = address(right.radius, column - right.first)
    if margin or is_mixed:
        radii = address(scratch.zeros, 0)
    rounding = terms.rounding[column // PANEL]
    may = np.float32(1 - rounding - margin)
    is_tight = left.layout.fine  # such bounds decide nearly all that they are asked
    panel, never = address(terms.panels, column // PANEL), address(scratch.infinities, 0)
    for top in range(0, height, STRIP):  # indexes are unsigned, which spares a test on each
        if is_mixed:
            start, stride = mixed_bounds(mixture, top, hits.strip)
        else:
            start, stride = bounds(left, right, tile, top, column, hits.strip)
        lines = reaching_lines(start, stride, address(scratch.gates, top), margin)
        lines &= (1 << min(height - top, STRIP)) - 1
        while lines:
            number = lowest_bit(lines)
            lines &= lines - 1
            i, line = np.uint64(top + number), start + number * stride
            base = batch.excluded[i] - column
            wanted = inside & ~(1 << base) if 0 <= base < PANEL else inside
            doubt = wanted
            if not is_tight:
                doubt &= reaching(line, scratch.gates[i] - margin, never)
            if is_tight or bit_count(doubt) > FEW:
                if is_mixed:
                    radius = mixture.radius[i]
                else:
                    radius = margin if margin else left.radius[np.int64(i) - left.first]
                must = np.float32(1 + rounding - margin + 2 * radius)
                doubt = 0
                for s in range(scalings):
                    at = np.uint64(s * height) + i
                    target, worst = np.float32(batch.targets[at]), np.float32(scratch.worst[at])
                    scratch.under[s], maybe = placing(
                        line, radii, panel + s * 8 * PANEL, may, must, target, worst
                    )
                    doubt |= maybe & wanted
                for s in range(scalings):
                    at = np.uint64(s * height) + i
                    batch.counts[at] += bit_count(scratch.under[s] & wanted & ~doubt)
            while doubt:
                j = lowest_bit(doubt)
                if not fetched >> j & 1:  # it arrives while the other strips are multiplied
                    fetch(unit, right.rows[column + j])
                hits.left[count], hits.right[count] = i, column + j
                doubt &= doubt - 1
                fetched |= 1 << j
                count += np.uint64(1)
    return int(np.int64(count))


@allocation_free
def _settle(
    unit: np.ndarray,
    rows: np.ndarray,
    terms: np.ndarray,
    batch: Batch,
    hits: Hits,
    scratch: Scratch,
    count: int,
) -> None:
    """Compute the listed pairs exactly. With no branch in the first loop, its sums overlap."""
    height = len(batch.queries)
    for hit in range(count):
        row = rows[np.uint32(hits.right[hit])]
        hits.cosines[hit] = cosine(batch.queries, hits.left[hit], unit, row)
    for s in range(terms.shape[1]):
        for hit in range(count):
            at = np.uint64(s * height + hits.left[hit])
            j = np.uint32(hits.right[hit])
            key = max(1 - hits.cosines[hit], 0.0) / terms[j, s, 0] + terms[j, s, 1]
            batch.counts[at] += key <= batch.targets[at]
            if key <= scratch.worst[at]:
                insert(batch.keys, batch.rows, at, key, rows[j])
                scratch.worst[at] = batch.keys[at, -1]
