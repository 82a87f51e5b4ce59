"""Bootstrap intervals. They resample word families, since pairs that share a word are dependent."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from derivbench.compute import cpus
from derivbench.evaluation.metrics import LEVEL
from derivbench.evaluation.weighted import Groups, Scores

RESAMPLES = 2000
GROUP_RESAMPLES = 1000  # for the many intervals of patterns and bands
WEIGHTS_AT_ONCE = 16_000_000  # bytes


def bootstrap(
    ranks: np.ndarray, patterns: np.ndarray, families: np.ndarray, names: Sequence[str], seed: int
) -> np.ndarray:
    """A dataset's scores on each resample of its families: [configuration, name, resample]."""
    distinct, family = np.unique(families, return_inverse=True)
    scores = Scores(ranks, patterns, family, names)
    draws = resamples(len(distinct), RESAMPLES, seed)
    return np.concatenate([scores(weights) for weights in draws], axis=-1)


def resamples(families: int, total: int, seed: int) -> Iterator[np.ndarray]:
    """How often each family is drawn, [family, resample], for a few resamples at a time."""
    random = np.random.default_rng(seed)
    at_once = int(np.clip(WEIGHTS_AT_ONCE // families, 16, 1000))
    for span in cpus.spans(total, at_once):
        counts = np.empty((span.stop - span.start, families), np.uint8)
        for part in cpus.spans(len(counts), max(50_000 // families, 1)):  # fits the cache
            drawn = random.integers(families, size=counts[part].shape)
            drawn += families * np.arange(len(drawn))[:, None]
            counts[part] = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        yield np.ascontiguousarray(counts.T)


def interval(resampled: np.ndarray) -> np.ndarray:
    """The percentile interval along the last axis, which then holds its lower and upper end."""
    defined = (~np.isnan(resampled)).sum(axis=-1)
    tail = (defined * LEVEL / 2).astype(int)
    ends = np.stack([tail, defined - 1 - tail], axis=-1)
    return np.take_along_axis(np.sort(resampled), ends, axis=-1)


def of_groups(
    ranks: np.ndarray, groups: np.ndarray, families: np.ndarray, cutoffs: Sequence[int], seed: int
) -> np.ndarray:
    """Each group's intervals as if it were the only one: [group, configuration, measure, end]."""
    parts = members_of(groups)
    numbered = [np.unique(families[pairs], return_inverse=True)[1] for pairs in parts]
    sizes = np.array([family.max() + 1 for family in numbered])
    ends = np.empty((len(parts), len(ranks), len(cutoffs) + 2, 2))
    for size in np.unique(sizes).tolist():
        draw = partial(resamples, size, GROUP_RESAMPLES, seed)
        # Groups with equally many families get the same draws, which are kept if they are few.
        kept = list(draw()) if size * GROUP_RESAMPLES <= WEIGHTS_AT_ONCE else None
        for group in np.flatnonzero(sizes == size):
            family = numbered[group]
            scores = Groups(ranks[:, parts[group]], np.zeros_like(family), family, cutoffs)
            resampled = [scores(weights)[0] for weights in kept or draw()]
            ends[group] = interval(np.concatenate(resampled, axis=-1))
            _widen_unanimous(ends[group, :, : len(cutoffs)], size)
    return ends


def _widen_unanimous(recalls: np.ndarray, families: int) -> None:
    """Resampling 12 misses gives only misses, so such a recall gets the exact binomial bound."""
    bound = (LEVEL / 2) ** (1 / families)
    low, high = recalls[..., 0], recalls[..., 1]
    high[high == 0] = 1 - bound
    low[low == 1] = bound


def members_of(groups: np.ndarray) -> list[np.ndarray]:
    """The places that hold each label, by ascending label."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order])) + 1
    return np.split(order, starts)
