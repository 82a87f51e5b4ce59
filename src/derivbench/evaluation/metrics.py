"""The scores' names, and what each name means. `weighted.py` computes them."""

import math
from dataclasses import dataclass

SMALL = 50
"""Patterns with fewer pairs are left out of `recall@5_large`."""
CUTOFFS = (1, 5, 10)
HEADLINE = "recall@5"
LEVEL = 0.05  # of tests, and one minus that of intervals


@dataclass(frozen=True)
class Metric:
    """A measure of ranks, and how it is averaged: over patterns, pairs or large patterns."""

    name: str = HEADLINE

    @property
    def measure(self) -> str:
        """What is computed for one group of pairs: recall@k, mrr or median_rank."""
        return self.name.removeprefix("micro_").removesuffix("_large")

    @property
    def over_pairs(self) -> bool:
        return self.name.startswith("micro_")

    @property
    def large_only(self) -> bool:
        return self.name.endswith("_large")

    @property
    def cutoff(self) -> int | None:
        """The k of recall@k."""
        k = self.measure.partition("@")[2]
        return int(k) if k else None

    @property
    def lower_is_better(self) -> bool:
        return self.measure == "median_rank"

    @property
    def cutoffs(self) -> list[int]:
        """The recalls that a run with this headline reports."""
        return sorted({*CUTOFFS, self.cutoff or 1})

    @property
    def measures(self) -> list[str]:
        """The scores that such a run reports for a group of pairs."""
        return [*(f"recall@{k}" for k in self.cutoffs), "mrr", "median_rank"]

    @property
    def columns(self) -> list[str]:
        """The scores that such a run reports for a dataset."""
        micro = [f"micro_{measure}" for measure in self.measures]
        return list(dict.fromkeys([*self.measures, *micro, "recall@5_large", self.name]))

    @property
    def label(self) -> str:
        return "MRR" if self.measure == "mrr" else self.measure.replace("_", " ").capitalize()

    @property
    def label_with_unit(self) -> str:
        return self.label if self.lower_is_better else f"{self.label} in percent"

    @property
    def description(self) -> str:
        if self.over_pairs:
            return f"{self.label_with_unit}, over all pairs"
        large = f" of at least {SMALL} pairs" if self.large_only else ""
        return f"{self.label_with_unit}, averaged over patterns{large}"

    def show(self, score: float) -> str:
        return "–" if math.isnan(score) else f"{self._in_units(score):,.1f}"

    def show_difference(self, difference: float) -> str:
        rounded = round(self._in_units(difference), 1) + 0.0  # turns -0.0 into 0.0
        return "–" if math.isnan(rounded) else f"{rounded:+,.1f}"

    def _in_units(self, score: float) -> float:
        return score if self.lower_is_better else 100 * score
