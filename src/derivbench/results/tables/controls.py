"""Is it only spelling?"""

from collections.abc import Iterator

import pandas as pd

from derivbench.results import scores
from derivbench.results.outcome import Outcome
from derivbench.results.registry import Tabulation, table
from derivbench.results.run import Run

COLUMNS = ["dataset", "space", "control", "method", "score"]


@table("tables/controls.tsv")
def controls(tabulation: Tabulation) -> pd.DataFrame:
    run = tabulation.run
    rows: list[tuple[str, str, str, str | None, float]] = []
    for outcome in tabulation.outcomes:
        dataset, space = outcome.experiment.dataset, outcome.experiment.space
        for method, score in _letters(outcome, run):
            rows.append((dataset, space, "letters", method, score))
        rows.append((dataset, space, "probe", None, outcome.probe.score))
    return pd.DataFrame(rows, columns=COLUMNS)


def _letters(outcome: Outcome, run: Run) -> Iterator[tuple[str, float]]:
    """Each method's headline score in the space made from letters."""
    if outcome.files.letters:
        files = outcome.files._replace(ranks=[outcome.files.letters])
        methods = pd.read_parquet(outcome.files.letters, columns=["method"])["method"].unique()
        control = run.model_copy(update={"methods": list(methods)})
        by_letters = Outcome.read(outcome.experiment, files, control, outcome.probe)
        yield from zip(methods, scores.headline(by_letters), strict=True)
