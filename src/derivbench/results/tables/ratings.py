"""Does the cosine of the predicted with the real vector follow people's ratings?"""

import pandas as pd

from derivbench.datasets.reading import column
from derivbench.results.outcome import Outcome
from derivbench.results.registry import Tabulation, table

COLUMNS = ["dataset", "space", "method", "pairs", "spearman"]


@table("tables/ratings.tsv")
def ratings(tabulation: Tabulation) -> pd.DataFrame:
    return tabulation.stacked(_rows)


def _rows(outcome: Outcome) -> pd.DataFrame:
    experiment = outcome.experiment
    if not experiment.rating:
        return pd.DataFrame(columns=COLUMNS)
    cells = outcome.tested[column(outcome.tested, experiment.rating)]
    rated = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").to_numpy(float)
    rows = []
    for (method, _), cosines in zip(outcome.configurations, outcome.cosines, strict=True):
        both = pd.DataFrame({"rating": rated, "cosine": cosines}).dropna()
        if len(both) > 2:
            rho = both.corr("spearman").iloc[0, 1]
            rows.append((experiment.dataset, experiment.space, method, len(both), rho))
    return pd.DataFrame(rows, columns=COLUMNS).drop_duplicates("method")
