"""The compiled loop of `ranks.py`: queries against one tile of candidates."""

from typing import NamedTuple

import numpy as np

from derivbench.compute.compiled import address, allocation_free
from derivbench.search._kernel.codes import Coded, fetch
from derivbench.search._kernel.screen import WORTHWHILE, Hits, Tile, bounds, margin_of, present
from derivbench.search._kernel.simd import (
    PANEL,
    ROUNDING,
    STRIP,
    bit_count,
    lowest_bit,
    placing,
    reaching,
)
from derivbench.search.cosine import cosine, insert

STRETCH = 16  # panels that share their gates


class Contest(NamedTuple):
    """Queries and their running results. Arrays over scalings and queries are flat."""

    queries: np.ndarray
    excluded: np.ndarray  # places among the candidates, or -1
    targets: np.ndarray  # the best answer's key; -inf where there is none
    counts: np.ndarray
    keys: np.ndarray
    rows: np.ndarray


class Terms(NamedTuple):
    """The candidates' divisors and offsets, in the order in which they are visited."""

    exact: np.ndarray  # [candidate, scaling, (divisor, offset)]
    panels: np.ndarray  # float32 [panel, scaling and term, column]
    widest: np.ndarray  # divisor of each panel and scaling
    lowest: np.ndarray  # offset of each panel and scaling


class Scratch(NamedTuple):
    gates: np.ndarray  # each query's least cosine that can matter, then a panel of shut ones
    worst: np.ndarray  # the last key of each top list
    under: np.ndarray  # one mask per scaling
    cosines: np.ndarray
    zeros: np.ndarray  # the radii of a float32 product


def terms_of(exact: np.ndarray) -> Terms:
    padded = np.pad(exact, ((0, -len(exact) % PANEL), (0, 0), (0, 0)), "edge")
    panels = padded.reshape(-1, PANEL, 2 * exact.shape[1]).swapaxes(1, 2).copy()
    extremes = panels[:, ::2].max(axis=2), panels[:, 1::2].min(axis=2)
    return Terms(exact, panels.astype(np.float32), *extremes)


def scratch_for(contest: Contest) -> Scratch:
    height = len(contest.queries)
    return Scratch(
        np.full(height + PANEL, np.inf, np.float32),
        np.empty(len(contest.targets), np.float32),
        np.empty(len(contest.targets) // height, np.int64),
        np.empty(height * PANEL),
        np.zeros(PANEL, np.float32),
    )


@allocation_free
def visit(
    unit: np.ndarray,
    terms: Terms,
    contest: Contest,
    hits: Hits,
    scratch: Scratch,
    left: Coded,
    right: Coded,
    tile: Tile,
) -> int:
    """Count the keys at or below each target, and keep the lowest ones."""
    height = len(contest.queries)
    # Top lists take in many rows at first, whichever screen is used.
    budget = 8 * contest.keys.size // (1 + tile.first // 4096) + height * PANEL
    for column in range(tile.first, tile.last, PANEL):
        if (column - tile.first) % (STRETCH * PANEL) == 0:
            _set_gates(column // PANEL, terms, contest, scratch)
        count = _sift(unit, left, right, tile, column, terms, contest, hits, scratch)
        _settle(unit, right.rows, terms.exact, contest, hits, scratch, count)
        budget += height * PANEL // WORTHWHILE - count
        if budget < 0 and not tile.product.size:
            return column + PANEL
    return tile.last


@allocation_free
def _set_gates(first: int, terms: Terms, contest: Contest, scratch: Scratch) -> None:
    """For the stretch of panels that starts at `first`."""
    height = len(contest.queries)
    for s in range(terms.exact.shape[1]):
        widest, lowest = 0.0, np.inf
        for panel in range(first, min(first + STRETCH, len(terms.widest))):
            widest = max(widest, terms.widest[panel, s])
            lowest = min(lowest, terms.lowest[panel, s])
        for query in range(height):
            at = s * height + query
            scratch.worst[at] = contest.keys[at, -1]
            gate = 1 - (max(contest.targets[at], contest.keys[at, -1]) - lowest) * widest - ROUNDING
            scratch.gates[query] = min(gate, scratch.gates[query] if s else np.inf)


@allocation_free
def _sift(
    unit: np.ndarray,
    left: Coded,
    right: Coded,
    tile: Tile,
    column: int,
    terms: Terms,
    contest: Contest,
    hits: Hits,
    scratch: Scratch,
) -> int:
    """Count the pairs of one panel that their bounds decide. List the rest, and say how many."""
    height, size = contest.queries.shape
    scalings, count, fetched = terms.exact.shape[1], np.uint64(0), 0
    inside, margin = present(tile, column), margin_of(tile, size)
    radii = address(scratch.zeros, 0) if margin else address(right.radius, column - right.first)
    panel, shut = address(terms.panels, column // PANEL), address(scratch.gates, height)
    for top in range(0, height, STRIP):  # indexes are unsigned, which spares a test on each
        start, stride = bounds(left, right, tile, top, column, hits)
        for i in range(np.uint64(top), np.uint64(min(top + STRIP, height))):
            line = start + (np.int64(i) - top) * stride
            if not reaching(line, scratch.gates[i] - margin, shut):
                continue
            own = margin if margin else left.radius[np.int64(i) - left.first]
            base, doubt = contest.excluded[i] - column, 0
            wanted = inside & ~(1 << base) if 0 <= base < PANEL else inside
            for s in range(scalings):
                at = np.uint64(s * height) + i
                target, worst = np.float32(contest.targets[at]), scratch.worst[at]
                scratch.under[s], maybe = placing(
                    line, radii, panel + s * 8 * PANEL, margin, own, target, worst
                )
                doubt |= maybe & wanted
            for s in range(scalings):
                at = np.uint64(s * height) + i
                contest.counts[at] += bit_count(scratch.under[s] & wanted & ~doubt)
            while doubt:
                j = lowest_bit(doubt)
                if not fetched >> j & 1:  # it arrives while the other strips are multiplied
                    fetch(unit, right.rows[column + j])
                hits.left[count], hits.right[count] = i, column + j
                doubt, fetched = doubt & doubt - 1, fetched | 1 << j
                count += np.uint64(1)
    return int(np.int64(count))


@allocation_free
def _settle(
    unit: np.ndarray,
    rows: np.ndarray,
    terms: np.ndarray,
    contest: Contest,
    hits: Hits,
    scratch: Scratch,
    count: int,
) -> None:
    """Compute the listed pairs exactly. With no branch in the first loop, its sums overlap."""
    height = len(contest.queries)
    for hit in range(count):
        row = rows[np.uint32(hits.right[hit])]
        scratch.cosines[hit] = cosine(contest.queries, hits.left[hit], unit, row)
    for s in range(terms.shape[1]):
        for hit in range(count):
            at, j = np.uint64(s * height + hits.left[hit]), np.uint32(hits.right[hit])
            key = max(1 - scratch.cosines[hit], 0.0) / terms[j, s, 0] + terms[j, s, 1]
            contest.counts[at] += key <= contest.targets[at]
            if key <= contest.keys[at, -1]:
                insert(contest.keys, contest.rows, at, key, rows[j])
                scratch.worst[at] = contest.keys[at, -1]
