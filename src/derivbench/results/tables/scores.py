"""How well does each method do?"""

import pandas as pd

from derivbench.results import grids, scores
from derivbench.results.markup import Grid
from derivbench.results.registry import Tabulation, table


@table("tables/scores.tsv")
def all_scores(tabulation: Tabulation) -> pd.DataFrame:
    return tabulation.stacked(scores.overall)


@table("tables/main.md", "tables/main.tex")
def main(tabulation: Tabulation) -> Grid:
    frame = tabulation.table("tables/scores.tsv")
    controls = tabulation.table("tables/controls.tsv")
    return grids.main(frame, tabulation.verdicts, tabulation.run, controls)


@table("tables/all.md")
def everything(tabulation: Tabulation) -> Grid:
    frame = tabulation.table("tables/scores.tsv")
    return grids.everything(frame, tabulation.verdicts, tabulation.run)
