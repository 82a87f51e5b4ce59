"""The names of the scores, and the headline's weights. `weighted.py` computes them."""

import numpy as np

SMALL = 50
"""Patterns with fewer pairs are left out of `recall@5_large`."""
MEANS = ["recall@1", "recall@5", "recall@10", "mrr"]
PER_PATTERN = [*MEANS, "median_rank"]
NAMES = [*PER_PATTERN, *(f"micro_{name}" for name in PER_PATTERN), "recall@5_large"]
HEADLINE = "recall@5"
LEVEL = 0.05  # of tests, and one minus that of intervals


def headline_weights(patterns: np.ndarray) -> np.ndarray:
    """What each pair's hit adds to the headline."""
    _, which, sizes = np.unique(patterns, return_inverse=True, return_counts=True)
    return 1 / (sizes[which] * len(sizes))
