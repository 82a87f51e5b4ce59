"""Scores from ranks, for any weighting of the families, so that resampling shares the definition.

`ranks` is always [configuration, pair]. `weights` is [family, weighting] and says how often each
family counts; without it, there is one weighting in which each counts once.
"""

from collections.abc import Sequence

import numpy as np

from derivbench.compute.compiled import kernel
from derivbench.evaluation.metrics import SMALL, Metric


class Scores:
    """A dataset's scores under the given names, which may be any of a headline's `columns`."""

    def __init__(
        self, ranks: np.ndarray, patterns: np.ndarray, families: np.ndarray, names: Sequence[str]
    ) -> None:
        self._metrics = [Metric(name) for name in names]
        cutoffs = sorted({metric.cutoff for metric in self._metrics if metric.cutoff})
        self._measures = [*(f"recall@{k}" for k in cutoffs), "mrr", "median_rank"]
        self._patterns = Groups(ranks, patterns, families, cutoffs)
        self._pairs = Groups(ranks, np.zeros_like(patterns), families, cutoffs)

    def __call__(self, weights: np.ndarray | None = None) -> np.ndarray:
        """[configuration, name, weighting]. A pattern without weight is left out of the mean."""
        if any(metric.over_pairs for metric in self._metrics):
            over_pairs = self._pairs(weights)[0]
        if not all(metric.over_pairs for metric in self._metrics):
            is_large = self._patterns.sizes >= SMALL
            sums, counts = self._patterns.summed(is_large.astype(int), 2, weights)
            with np.errstate(invalid="ignore"):
                over_patterns = sums.sum(axis=0) / counts.sum(axis=0)
                over_large = sums[1] / counts[1]
        columns = []
        for metric in self._metrics:
            if metric.over_pairs:
                averages = over_pairs
            else:
                averages = over_large if metric.large_only else over_patterns
            columns.append(averages[:, self._measures.index(metric.measure)])
        return np.stack(columns, axis=1)


class Groups:
    """Recall at each cutoff, MRR and the median rank of each group, by ascending label."""

    def __init__(
        self, ranks: np.ndarray, groups: np.ndarray, families: np.ndarray, cutoffs: Sequence[int]
    ) -> None:
        order = np.lexsort((ranks, np.broadcast_to(groups, ranks.shape)))
        self._ranks = np.take_along_axis(ranks.astype(float), order, axis=1)
        self._families = families[order].astype(np.uint32)
        self._cutoffs = np.array(cutoffs, float)
        self.sizes = np.unique(groups, return_counts=True)[1]

    def __call__(self, weights: np.ndarray | None = None) -> np.ndarray:
        """[group, configuration, measure, weighting]; NaN for a group without weight."""
        count = len(self.sizes)
        sums, present = self.summed(np.arange(count), count, weights)
        np.copyto(sums, np.nan, where=present[:, None, None] == 0)
        return sums

    def summed(
        self, classes: np.ndarray, count: int, weights: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The scores summed over the groups of each class, and how many of those have weight."""
        if weights is None:
            weights = np.ones((self._families.max() + 1, 1))
        weights = np.ascontiguousarray(weights, np.uint8)
        sums = np.zeros((count, len(self._ranks), len(self._cutoffs) + 2, weights.shape[1]))
        present = np.zeros((count, weights.shape[1]), np.int64)
        _add_groups(
            self._ranks, self._families, self.sizes, classes, self._cutoffs, weights, sums, present
        )
        return sums, present


@kernel
def _add_groups(
    ranks: np.ndarray,
    families: np.ndarray,
    sizes: np.ndarray,
    classes: np.ndarray,
    cutoffs: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    present: np.ndarray,
) -> None:
    stop = 0
    for group, size in enumerate(sizes):
        start = stop
        stop = start + size
        total = np.zeros(weights.shape[1], np.int32)
        for family in families[0, start:stop]:
            for n in range(len(total)):
                total[n] += weights[family, n]
        share = np.zeros(len(total))  # of a pair that counts once
        for n in range(len(total)):
            if total[n]:
                share[n] = 1 / total[n]
                present[classes[group], n] += 1
        for configuration in range(len(ranks)):
            ascending = ranks[configuration, start:stop]
            members = families[configuration, start:stop]
            scores = sums[classes[group], configuration]
            _add_recalls(ascending, members, weights, total, cutoffs, scores)
            _add_mrr(ascending, members, weights, share, scores[-2])
            _add_median(ascending, members, weights, total, scores[-1])


@kernel
def _add_recalls(
    ascending: np.ndarray,
    members: np.ndarray,
    weights: np.ndarray,
    total: np.ndarray,
    cutoffs: np.ndarray,
    recalls: np.ndarray,
) -> None:
    hits = np.zeros(len(total), np.int32)
    pair = 0
    for place, cutoff in enumerate(cutoffs):
        while pair < len(ascending) and ascending[pair] <= cutoff:
            drawn = weights[members[pair]]
            for n in range(len(total)):
                hits[n] += drawn[n]
            pair += 1
        recall = recalls[place]
        for n in range(len(total)):
            recall[n] += hits[n] / max(total[n], 1)


@kernel
def _add_mrr(
    ascending: np.ndarray,
    members: np.ndarray,
    weights: np.ndarray,
    share: np.ndarray,
    mrr: np.ndarray,
) -> None:
    reciprocals = np.zeros(len(share))
    tied = np.zeros(len(share), np.int32)  # whole numbers add faster, and many ranks are equal
    for pair, rank in enumerate(ascending):
        drawn = weights[members[pair]]
        if pair + 1 < len(ascending) and ascending[pair + 1] == rank:
            for n in range(len(share)):
                tied[n] += drawn[n]
        else:
            reciprocal = 1 / rank
            for n in range(len(share)):
                reciprocals[n] += np.int32(tied[n] + drawn[n]) * reciprocal
                tied[n] = 0
    for n in range(len(share)):
        mrr[n] += reciprocals[n] * share[n]


@kernel
def _add_median(
    ascending: np.ndarray,
    members: np.ndarray,
    weights: np.ndarray,
    total: np.ndarray,
    median: np.ndarray,
) -> None:
    """`lower` and `upper` count the pairs before the two middle ones."""
    lead = -total  # the weight passed, less the weight still to come
    lower = np.zeros(len(total), np.int32)
    upper = np.zeros(len(total), np.int32)
    for pair, family in enumerate(members):
        drawn = weights[family]
        for n in range(len(total)):
            lead[n] += 2 * drawn[n]
            lower[n] += lead[n] < 0
            upper[n] += lead[n] <= 0
        if pair % 64 == 63 and lead.min() > 0:
            break
    for n in range(len(total)):
        if total[n]:
            median[n] += (ascending[lower[n]] + ascending[upper[n]]) / 2
