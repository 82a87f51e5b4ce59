"""Scores as rows of a table, for a whole dataset or for groups of its pairs."""

import numpy as np
import pandas as pd

from derivbench.evaluation import intervals
from derivbench.evaluation.weighted import Groups, Scores
from derivbench.results.outcome import Outcome
from derivbench.results.run import KEYS


def overall(outcome: Outcome) -> pd.DataFrame:
    """A row per configuration, with every score and its interval."""
    names = outcome.metric.columns
    frame = outcome.keys()
    frame["pairs"] = len(outcome.tested)
    frame["coverage"] = outcome.listed["dropped"].isna().mean()
    frame[names] = Scores(outcome.ranks, outcome.patterns, outcome.families, names)()[..., 0]
    frame["candidates"] = round(outcome.tested["candidates"].mean())
    frame["patterns"] = len(outcome.pattern_labels)
    resampled = intervals.bootstrap(
        outcome.ranks, outcome.patterns, outcome.families, names, outcome.seed
    )
    frame[_ends(names)] = intervals.interval(resampled).reshape(len(frame), -1)
    return frame.assign(carries_spelling=outcome.probe.carries_spelling)


def headline(outcome: Outcome) -> np.ndarray:
    """The headline score of each configuration."""
    scores = Scores(outcome.ranks, outcome.patterns, outcome.families, [outcome.metric.name])
    return scores()[:, 0, 0]


def by_group(outcome: Outcome, groups: np.ndarray, labels: pd.DataFrame) -> pd.DataFrame:
    """Means over the pairs of each group, with intervals.

    `groups` gives each tested pair's row of `labels`, or -1 to leave it out.
    """
    kept = groups >= 0
    if not kept.any():
        return no_groups(outcome, list(labels))
    ranks, groups, families = outcome.ranks[:, kept], groups[kept], outcome.families[kept]
    cutoffs, measures = outcome.metric.cutoffs, outcome.metric.measures
    present, sizes = np.unique(groups, return_counts=True)
    each = len(outcome.configurations)
    labelled = labels.take(np.repeat(present, each)).reset_index(drop=True)
    frame = pd.concat([outcome.keys(len(present)), labelled], axis=1)
    frame["pairs"] = np.repeat(sizes, each)
    frame[measures] = Groups(ranks, groups, families, cutoffs)().reshape(len(frame), -1)
    ends = intervals.of_groups(ranks, groups, families, cutoffs, outcome.seed)
    frame[_ends(measures)] = ends.reshape(len(frame), -1)
    return frame.assign(carries_spelling=outcome.probe.carries_spelling)


def no_groups(outcome: Outcome, labels: list[str]) -> pd.DataFrame:
    """The columns of `by_group`, without a row."""
    measures = outcome.metric.measures
    names = pd.DataFrame(columns=[*KEYS, *labels], dtype="str")
    return names.reindex(columns=[*names, "pairs", *measures, *_ends(measures), "carries_spelling"])


def _ends(names: list[str]) -> list[str]:
    return [f"{name}_{end}" for name in names for end in ("low", "high")]
