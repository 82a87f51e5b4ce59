"""Intervals and tests. Both resample word families, since pairs that share a word are dependent."""

import numpy as np

from derivbench.compute import cpus
from derivbench.evaluation.metrics import LEVEL
from derivbench.evaluation.weighted import Scores

RESAMPLES = 2000
FLIPS = 20_000


def bootstrap(
    ranks: np.ndarray, patterns: np.ndarray, families: np.ndarray, seed: int
) -> np.ndarray:
    """All scores on each resample of the families: [resample, configuration, score]."""
    distinct, family = np.unique(families, return_inverse=True)
    random, count = np.random.default_rng(seed), len(distinct)
    scores, parts = Scores(ranks, patterns, family), []
    for span in cpus.spans(RESAMPLES, int(np.clip(4_000_000 // count, 16, 128))):
        draws = np.empty((span.stop - span.start, count), np.int32)
        for drawn in draws:
            drawn[:] = np.bincount(random.integers(count, size=count), minlength=count)
        parts.append(scores(draws))
    return np.concatenate(parts)


def interval(resampled: np.ndarray) -> np.ndarray:
    """The percentile interval along the first axis: its lower and its upper ends."""
    ordered, drawn = np.sort(resampled, axis=0), (~np.isnan(resampled)).sum(axis=0)
    tail = (drawn * LEVEL / 2).astype(int)
    return np.take_along_axis(ordered, np.array([tail, drawn - 1 - tail]), axis=0)


def permutation_test(
    differences: np.ndarray, families: np.ndarray, seed: int, flips: int = FLIPS
) -> np.ndarray:
    """Two-sided p for each row's sum, swapping the two systems family by family.

    `differences` is [comparison, pair]: what each pair adds to the difference of the scores.
    """
    family = np.unique(families, return_inverse=True)[1]
    sums = np.array([np.bincount(family, row) for row in differences]).T.copy()
    observed = sums.sum(axis=0)
    random, reached = np.random.default_rng(seed), np.zeros(len(differences))
    for span in cpus.spans(flips, max(2_000_000 // len(sums), 256)):
        bits = random.integers(
            256, size=(span.stop - span.start, len(sums) // 8 + 1), dtype=np.uint8
        )
        swapped = np.zeros((len(bits), len(differences)))
        for own in cpus.spans(len(sums), 8 * max((1 << 14) // len(bits), 1)):  # fits the cache
            octets = bits[:, own.start // 8 : own.stop // 8 + 1]
            swapped += np.unpackbits(octets, axis=1, count=len(sums[own])).astype(float) @ sums[own]
        reached += (np.abs(observed - 2 * swapped) >= np.abs(observed) - 1e-11).sum(axis=0)
    return (reached + 1) / (flips + 1)


def holm(p: np.ndarray) -> np.ndarray:
    order = np.argsort(p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted
