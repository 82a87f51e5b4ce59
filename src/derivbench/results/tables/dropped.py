"""Which pairs were left out, and why?"""

import pandas as pd

from derivbench.datasets.reading import KEY
from derivbench.results import grids
from derivbench.results.markup import Grid
from derivbench.results.outcome import Outcome
from derivbench.results.registry import Tabulation, table


@table("dropped.parquet")
def dropped(tabulation: Tabulation) -> pd.DataFrame:
    return tabulation.stacked(_rows)


@table("tables/dropped.md")
def dropped_to_read(tabulation: Tabulation) -> Grid:
    return grids.plain(tabulation.table("dropped.parquet"))


def _rows(outcome: Outcome) -> pd.DataFrame:
    rows = outcome.listed.dropna(subset="dropped")
    rows = rows.assign(dataset=outcome.experiment.dataset, space=outcome.experiment.space)
    return rows[["dataset", "space", *KEY, "dropped"]].rename(columns={"dropped": "reason"})
