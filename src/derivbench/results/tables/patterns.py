"""Which patterns are hard?"""

import pandas as pd

from derivbench.results import grids, scores
from derivbench.results.markup import Grid
from derivbench.results.outcome import Outcome
from derivbench.results.registry import Tabulation, table


@table("tables/patterns.parquet")
def patterns(tabulation: Tabulation) -> pd.DataFrame:
    return tabulation.stacked(_rows)


@table("tables/patterns.md")
def patterns_to_read(tabulation: Tabulation) -> Grid:
    return grids.across(tabulation.table("tables/patterns.parquet"), ["pattern"], tabulation.run)


def _rows(outcome: Outcome) -> pd.DataFrame:
    labels = pd.DataFrame({"pattern": outcome.pattern_labels})
    frame = scores.by_group(outcome, outcome.patterns, labels)
    kept = outcome.listed["dropped"].isna()
    coverage = kept.groupby(outcome.listed["pattern"]).mean()
    frame.insert(frame.columns.get_loc("pairs") + 1, "coverage", frame["pattern"].map(coverage))
    return frame
