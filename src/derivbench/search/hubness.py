"""How unevenly words turn up in each other's neighbor lists, before and after scaling."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from derivbench.search.contract import Scaling
from derivbench.search.searcher import Searcher
from derivbench.search.table import Neighbors
from derivbench.spaces.space import Space

K = 10
FEW = 10_000
"""Up to this many candidates, a second search among all of them costs next to nothing."""


def measure(
    space: Space,
    table: Neighbors,
    scalings: Sequence[Scaling],
    threads: int = 1,
    scaled: bool = False,
) -> list[dict[str, Any]]:
    """An exact record without scaling, and one for each scaling if `scaled` or the space is small.

    The first comes from the table. The others need every word's list under the scaling, which
    takes twice as long as the table did. A sample of the lists would leave most words unseen.
    """
    geometry = space.geometry
    candidates = np.flatnonzero(geometry.groups >= 0)
    records = [_describe(space, "none", table.indices[candidates, :K], candidates)]
    chosen = [each for each in scalings if each.name != "none"]
    if not chosen or (len(candidates) > FEW and not scaled):
        return records
    searcher = Searcher(geometry, table, chosen, threads)
    by_group = [
        searcher.neighbors_of(rows, group, K) for group, rows in geometry.candidate_sets().items()
    ]
    for scaling, lists in zip(chosen, np.concatenate(by_group, axis=1), strict=True):
        records.append(_describe(space, scaling.name, lists, candidates))
    return records


def _describe(space: Space, name: str, lists: np.ndarray, candidates: np.ndarray) -> dict[str, Any]:
    counts = np.bincount(lists[lists >= 0], minlength=len(space))[candidates]
    gaps = counts - counts.mean()
    worst = np.argsort(-counts, kind="stable")[:10]
    return {
        "scaling": name,
        "queries": len(lists),
        "estimate": False,  # folders of earlier versions hold estimates
        "skewness": float((gaps**3).mean() / counts.std() ** 3) if gaps.any() else 0.0,
        "robin_hood": float(np.abs(gaps).sum() / 2 / max(counts.sum(), 1)),
        "antihubs": float((counts == 0).mean()),
        "hubs": space.labels(candidates[worst]),
        "hub_counts": counts[worst].tolist(),
    }
