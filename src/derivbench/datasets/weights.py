"""Scores are means over patterns, so a pair of a small pattern weighs more."""

import numpy as np


def headline_weights(patterns: np.ndarray) -> np.ndarray:
    """What each pair's hit adds to the headline."""
    _, which, sizes = np.unique(patterns, return_inverse=True, return_counts=True)
    return 1 / (sizes[which] * len(sizes))
