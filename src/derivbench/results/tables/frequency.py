"""Is it only frequency? Scores by how frequent the base is, and by how frequent the answer."""

import numpy as np
import pandas as pd

from derivbench.evaluation import frequency
from derivbench.results import scores
from derivbench.results.outcome import Outcome
from derivbench.results.registry import Tabulation, stack, table

LABELS = ["word", "band", "source", "least", "most"]


@table("tables/frequency.tsv")
def by_band(tabulation: Tabulation) -> pd.DataFrame:
    return tabulation.stacked(_rows)


def _rows(outcome: Outcome) -> pd.DataFrame:
    frequencies = frequency.of(outcome.space)
    if frequencies is None:
        return scores.no_groups(outcome, LABELS)
    parts = []
    for word, rows in {"base": outcome.base_rows, "answer": outcome.answer_rows}.items():
        bands = frequencies.bands(rows)
        values = pd.Series(frequencies.values[rows], dtype=np.float64).round().astype("Int64")
        ranges = values.groupby(bands).agg(least="min", most="max").reindex(range(frequency.BANDS))
        labels = ranges.assign(word=word, band=ranges.index + 1, source=frequencies.source)
        parts.append(scores.by_group(outcome, bands, labels[LABELS]))
    return stack(parts)
