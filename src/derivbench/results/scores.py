"""The tables of scores, as data frames."""

import numpy as np
import pandas as pd

from derivbench.datasets.reading import column
from derivbench.evaluation import metrics, statistics
from derivbench.evaluation.weighted import Groups, Scores
from derivbench.results.outcome import Outcome
from derivbench.results.run import KEYS


def overall(outcome: Outcome, intervals: bool = True) -> pd.DataFrame:
    frame, tested = outcome.keys(), outcome.tested
    frame["pairs"], frame["coverage"] = len(tested), outcome.listed["dropped"].isna().mean()
    frame[metrics.NAMES] = Scores(outcome.ranks, outcome.patterns)()[0]
    frame["candidates"] = round(tested["candidates"].mean())
    frame["patterns"] = tested["pattern"].nunique()
    if intervals:
        ends = statistics.interval(outcome.resampled)
        for at, name in enumerate(metrics.NAMES):
            frame[f"{name}_low"], frame[f"{name}_high"] = ends[:, :, at]
    return frame


def by_pattern(outcome: Outcome) -> pd.DataFrame:
    frame = _by(outcome, "pattern").drop(columns="column").rename(columns={"value": "pattern"})
    covered = outcome.listed["dropped"].isna().groupby(outcome.listed["pattern"]).mean()
    frame.insert(6, "coverage", frame["pattern"].map(covered))
    return frame


def breakdowns(outcome: Outcome) -> pd.DataFrame:
    parts = [_by(outcome, column(outcome.tested, name)) for name in outcome.experiment.breakdown]
    return pd.concat(parts) if parts else _by(outcome, "fold").iloc[:0]


def _by(outcome: Outcome, name: str) -> pd.DataFrame:
    """Means over the pairs that have each value."""
    numbers, values = pd.factorize(outcome.tested[name], sort=True)
    groups = Groups(outcome.ranks[:, numbers >= 0], numbers[numbers >= 0])
    frame = pd.concat([outcome.keys()] * len(values), ignore_index=True)
    each = len(outcome.configurations)
    frame["column"], frame["value"] = name, np.repeat([str(value) for value in values], each)
    frame["pairs"] = np.repeat(groups.sizes, each)
    frame[metrics.PER_PATTERN] = groups().reshape(len(frame), -1)
    return frame


def ratings(outcome: Outcome) -> pd.DataFrame:
    """Spearman's ρ between a rating and the cosine of the predicted with the real vector."""
    rows = []
    if outcome.experiment.rating:
        cells = outcome.tested[column(outcome.tested, outcome.experiment.rating)]
        rated = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").to_numpy(float)
        for (method, _), cosines in zip(outcome.configurations, outcome.cosines, strict=True):
            both = pd.DataFrame({"rating": rated, "cosine": cosines}).dropna()
            if len(both) > 2:
                rho = both.corr("spearman").iloc[0, 1]
                rows.append(
                    (outcome.experiment.dataset, outcome.experiment.space, method, len(both), rho)
                )
    return pd.DataFrame(rows, columns=[*KEYS[:3], "pairs", "spearman"]).drop_duplicates(KEYS[:3])


def dropped(outcome: Outcome) -> pd.DataFrame:
    gone = outcome.listed.loc[
        outcome.listed["dropped"].notna(), ["pattern", "base", "derived", "dropped"]
    ]
    named = gone.assign(dataset=outcome.experiment.dataset, space=outcome.experiment.space)
    return named[[*KEYS[:2], *gone.columns]].rename(columns={"dropped": "reason"})
