"""How do the scores differ by a column of the user's pair list?"""

import pandas as pd

from derivbench.datasets.reading import column
from derivbench.results import grids, scores
from derivbench.results.markup import Grid
from derivbench.results.outcome import Outcome
from derivbench.results.registry import Tabulation, stack, table

LABELS = ["column", "value"]


@table("tables/breakdown.parquet")
def breakdown(tabulation: Tabulation) -> pd.DataFrame:
    return tabulation.stacked(_rows)


@table("tables/breakdown.md")
def breakdown_to_read(tabulation: Tabulation) -> Grid:
    return grids.across(tabulation.table("tables/breakdown.parquet"), LABELS, tabulation.run)


def _rows(outcome: Outcome) -> pd.DataFrame:
    if not outcome.experiment.breakdown:
        return scores.no_groups(outcome, LABELS)
    parts = []
    for wanted in outcome.experiment.breakdown:
        name = column(outcome.tested, wanted)
        groups, values = pd.factorize(outcome.tested[name], sort=True)
        labels = pd.DataFrame({"column": name, "value": values.astype("str")})
        parts.append(scores.by_group(outcome, groups, labels))
    return stack(parts)
