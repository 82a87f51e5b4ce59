"""How unevenly words turn up in each other's neighbor lists, before and after scaling."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from derivbench.search.neighbors import Neighbors
from derivbench.search.scalings import Scaling, Scalings
from derivbench.search.searcher import Searcher
from derivbench.spaces.space import Space

K = 10
QUERIES = 10_000


def measure(
    space: Space, table: Neighbors, scalings: Sequence[Scaling], seed: int, threads: int
) -> list[dict[str, Any]]:
    """One exact record from the table, then one per scaling from a sample of queries.

    A sample leaves most words unseen, so it also gets a record without scaling to compare with.
    """
    geometry = space.geometry
    candidates = np.flatnonzero(geometry.groups >= 0)
    records = [_describe(space, "none", table.indices[candidates, :K], candidates)]
    chosen = [s for s in scalings if s.name != "none" and not s.needs_training]
    if chosen:
        sample = candidates
        if len(candidates) > QUERIES:
            sample = np.sort(np.random.default_rng(seed).choice(candidates, QUERIES, replace=False))
            chosen.insert(0, Scalings()["none"])
        searcher = Searcher(geometry, table, chosen, threads)
        tops = np.empty((len(chosen), len(sample), K), np.int32)
        for group in geometry.candidate_sets():
            if (own := geometry.groups[sample] == group).any():
                tops[:, own] = searcher.neighbors_of(sample[own], group, K)
        records += [
            _describe(space, s.name, t, candidates) for s, t in zip(chosen, tops, strict=True)
        ]
    return records


def _describe(space: Space, name: str, lists: np.ndarray, candidates: np.ndarray) -> dict[str, Any]:
    counts = np.bincount(lists[lists >= 0], minlength=len(space))[candidates]
    gaps = counts - counts.mean()
    worst = np.argsort(-counts, kind="stable")[:10]
    return {
        "scaling": name,
        "queries": len(lists),
        "estimate": len(lists) < len(candidates),
        "skewness": float((gaps**3).mean() / counts.std() ** 3) if gaps.any() else 0.0,
        "robin_hood": float(np.abs(gaps).sum() / 2 / max(counts.sum(), 1)),
        "antihubs": float((counts == 0).mean()),
        "hubs": space.labels(candidates[worst]),
        "hub_counts": counts[worst].tolist(),
    }
