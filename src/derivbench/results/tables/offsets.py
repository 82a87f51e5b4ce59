"""Is the relation in the space at all?"""

import numpy as np
import pandas as pd

from derivbench.evaluation import offsets
from derivbench.evaluation.intervals import members_of
from derivbench.results import grids
from derivbench.results.markup import Grid
from derivbench.results.outcome import Outcome
from derivbench.results.registry import Tabulation, table

COLUMNS = ["dataset", "space", "pattern", "pairs", "concentration", "consistency"]
NOTE = (
    "Concentration is the mean cosine between two pairs' offsets. Consistency is the chance that "
    "true offsets are more parallel than those of shuffled pairs; 0.5 means that they are not."
)


@table("tables/offsets.parquet")
def by_pattern(tabulation: Tabulation) -> pd.DataFrame:
    return tabulation.stacked(_rows)


@table("tables/offsets.md")
def offsets_to_read(tabulation: Tabulation) -> Grid:
    run = tabulation.run
    rows = []
    for row in tabulation.table("tables/offsets.parquet").itertuples():
        measures = [
            "–" if np.isnan(x) else f"{x:.3f}" for x in (row.concentration, row.consistency)
        ]
        rows.append([run.label(row.dataset, row.space), row.pattern, f"{row.pairs:,}", *measures])
    header = ["Dataset", "Pattern", "Pairs", "Concentration", "Consistency"]
    return Grid(header, rows, 2, notes=[NOTE, *grids.spelling_notes(run)])


def _rows(outcome: Outcome) -> pd.DataFrame:
    experiment, unit = outcome.experiment, outcome.space.geometry.unit
    rows = []
    for pattern, pairs in zip(outcome.pattern_labels, members_of(outcome.patterns), strict=True):
        bases, derived = unit[outcome.base_rows[pairs]], unit[outcome.answer_rows[pairs]]
        concentration = offsets.concentration(bases, derived)
        consistency = offsets.consistency(bases, derived, np.random.default_rng(outcome.seed))
        named = (experiment.dataset, experiment.space, pattern)
        rows.append((*named, len(pairs), concentration, consistency))
    return pd.DataFrame(rows, columns=COLUMNS)
