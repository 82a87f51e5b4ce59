"""Scores from ranks, for any weighting of the pairs, so that resampling shares the definition."""

import numpy as np

from derivbench.compute.compiled import kernel
from derivbench.evaluation.metrics import HEADLINE, MEANS, SMALL


class Scores:
    def __init__(
        self, ranks: np.ndarray, patterns: np.ndarray, families: np.ndarray | None = None
    ) -> None:
        """`ranks` is [configuration, pair]. Pairs are weighted by family; by default, all alike."""
        self._each = Groups(ranks, patterns, families)
        self._all = Groups(ranks, np.zeros_like(patterns), families)

    def __call__(self, weights: np.ndarray | None = None) -> np.ndarray:
        """[weighting, configuration, NAMES]. Plain names are means over the patterns."""
        each = self._each(weights)
        large = each[self._each.sizes >= SMALL][..., MEANS.index(HEADLINE)]
        return np.dstack([_mean(each), self._all(weights)[0], _mean(large)])


def _mean(values: np.ndarray) -> np.ndarray:
    """Over the patterns that a resample has drawn."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0)


class Groups:
    """The pairs of each group, in ascending order of the groups' labels."""

    def __init__(
        self, ranks: np.ndarray, groups: np.ndarray, families: np.ndarray | None = None
    ) -> None:
        families = np.zeros(len(groups), int) if families is None else families
        order = np.array([np.lexsort((own, groups)) for own in ranks])
        self._ranks = np.take_along_axis(ranks.astype(float), order, axis=1)
        self._families = families[order].astype(np.uint32)
        self.sizes = np.unique(groups, return_counts=True)[1]

    def __call__(self, weights: np.ndarray | None = None) -> np.ndarray:
        """[group, weighting, configuration, PER_PATTERN].

        `weights` [weighting, family] say how often each counts. Where none does, all is NaN.
        """
        weights = np.ones((1, 1)) if weights is None else weights
        by_family = np.ascontiguousarray(weights.T, np.int32)
        return np.asarray(_scores(self._ranks, self._families, self.sizes, by_family))


@kernel
def _scores(
    ranks: np.ndarray, families: np.ndarray, sizes: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Each group's ranks ascend, so recalls and medians are read off one running sum."""
    count = weights.shape[1]
    result, stop = np.full((len(sizes), count, len(ranks), 5), np.nan), 0
    for group, size in enumerate(sizes):
        start, stop = stop, stop + size
        total = np.zeros(count, np.int32)
        for family in families[0, start:stop]:
            for n in range(count):
                total[n] += weights[family, n]
        for configuration in range(len(ranks)):
            own, members = ranks[configuration, start:stop], families[configuration, start:stop]
            running, sums = np.zeros(count, np.int32), np.zeros((4, count))
            lower, upper = np.zeros(count, np.int32), np.zeros(count, np.int32)
            for pair, rank in enumerate(own):
                drawn, reciprocal = weights[members[pair]], 1 / rank
                for n in range(count):
                    running[n] += drawn[n]
                    sums[3, n] += drawn[n] * reciprocal
                    lower[n] += np.int32(2 * running[n]) < total[n]
                    upper[n] += np.int32(2 * running[n]) <= total[n]
                for at, top in enumerate((1, 5, 10)):
                    if rank <= top and (pair + 1 == size or own[pair + 1] > top):
                        for n in range(count):
                            sums[at, n] = running[n]
            for n in range(count):
                if total[n]:
                    for at in range(4):
                        result[group, n, configuration, at] = sums[at, n] / total[n]
                    result[group, n, configuration, 4] = (own[lower[n]] + own[upper[n]]) / 2
    return result
