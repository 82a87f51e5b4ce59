"""Scores from ranks, for any weighting of the pairs, so that resampling shares the definition."""

import numpy as np

SMALL = 50
"""Patterns with fewer pairs are left out of `recall@5_large`."""
MEANS = ["recall@1", "recall@5", "recall@10", "mrr"]
PER_PATTERN = [*MEANS, "median_rank"]
NAMES = [*PER_PATTERN, *(f"micro_{name}" for name in PER_PATTERN), "recall@5_large"]
HEADLINE = "recall@5"


def of_pairs(ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[weighting, configuration, PER_PATTERN] from ranks [configuration, pair].

    `weights` [weighting, pair] say how often each pair counts. Where none does, all is NaN.
    """
    values = np.stack([ranks <= 1, ranks <= 5, ranks <= 10, 1 / ranks], axis=2)
    total = weights.sum(axis=1)
    with np.errstate(invalid="ignore"):
        means = np.tensordot(weights.astype(float), values, (1, 1)) / total[:, None, None]
    medians = np.stack([_medians(own, weights, total) for own in ranks], axis=1)
    return np.dstack([means, np.where(total[:, None] > 0, medians, np.nan)])


def _medians(ranks: np.ndarray, weights: np.ndarray, total: np.ndarray) -> np.ndarray:
    order = np.argsort(ranks, kind="stable")
    values, starts = np.unique(ranks[order], return_index=True)
    reached = 2 * np.add.reduceat(weights.T[order], starts, axis=0).cumsum(axis=0)
    return (
        values[(reached >= total).argmax(axis=0)] + values[(reached > total).argmax(axis=0)]
    ) / 2


def scores(ranks: np.ndarray, patterns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[weighting, configuration, NAMES]. Plain names are means over the patterns."""
    members = [np.flatnonzero(patterns == pattern) for pattern in np.unique(patterns)]
    each = np.array([of_pairs(ranks[:, own], weights.T[own].T) for own in members])
    large = each[[len(own) >= SMALL for own in members]][..., MEANS.index(HEADLINE)]
    return np.dstack([_mean(each), of_pairs(ranks, weights), _mean(large)])


def _mean(values: np.ndarray) -> np.ndarray:
    """Over the patterns that a resample has drawn."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0)


def headline_weights(patterns: np.ndarray) -> np.ndarray:
    """What each pair's hit adds to the headline."""
    _, which, sizes = np.unique(patterns, return_inverse=True, return_counts=True)
    return 1 / (sizes[which] * len(sizes))
