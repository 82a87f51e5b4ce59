"""The names of the scores. `weighted.py` computes them."""

SMALL = 50
"""Patterns with fewer pairs are left out of `recall@5_large`."""
MEANS = ["recall@1", "recall@5", "recall@10", "mrr"]
PER_PATTERN = [*MEANS, "median_rank"]
NAMES = [*PER_PATTERN, *(f"micro_{name}" for name in PER_PATTERN), "recall@5_large"]
HEADLINE = "recall@5"
LEVEL = 0.05  # of tests, and one minus that of intervals
