"""Matching a pair list to a space: which pairs can be scored, why others cannot, and the folds."""

import numpy as np
import pandas as pd

from derivbench.config.datasets import FoldSettings, PairSettings
from derivbench.config.errors import InputError
from derivbench.datasets import coverage, folds, lookup, reading
from derivbench.io import progress
from derivbench.spaces.space import Space

ADDED = ["base_row", "answer_rows", "candidates", "family", "fold", "dropped"]
_RESERVED = {
    *ADDED,
    "dataset",
    "space",
    "pair",
    "method",
    "scaling",
    "rank",
    "cosine",
    "neighbors",
    "exemplars",
}
TOO_FEW = "pattern too small for the folds"


def prepare(
    listed: pd.DataFrame, space: Space, settings: PairSettings, folding: FoldSettings, name: str
) -> pd.DataFrame:
    """Every listed pair, in an order of its own, with the columns in ADDED."""
    pairs = listed.rename(columns=lambda c: f"input_{c}" if c.casefold() in _RESERVED else c)
    for wanted in filter(None, [settings.fold_column, settings.rating, *settings.breakdown]):
        try:
            reading.column(pairs, wanted)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    order = reading.KEY + sorted(set(pairs.columns) - set(reading.KEY))
    pairs = pairs.sort_values(order, ignore_index=True)
    _match(pairs, space, settings.tagged)
    _fold(pairs, settings, folding, name)
    coverage.check(pairs, space, settings, name)
    return pairs


def _match(pairs: pd.DataFrame, space: Space, tagged: bool) -> None:
    found, groups = lookup.find(pairs, space, tagged), space.geometry.groups
    sizes = np.bincount(groups + 1)
    seen, answers, reasons, candidates = set(), [], [], []
    for pattern, base, listed in zip(
        pairs["pattern"].tolist(), found.base.tolist(), found.answers, strict=True
    ):
        others = [row for row in listed if row != base]
        competing = [row for row in others if groups[row] >= 0]
        group = groups[competing[0]] if competing else -1
        rows = [row for row in competing if groups[row] == group]
        reason: str | None
        if base < 0:
            reason = "base has no vector" if listed else "neither word has a vector"
        elif not listed:
            reason = "derived word has no vector"
        elif not others:
            reason = "both words share a row"
        elif not rows:
            reason = "derived word is not a candidate"
        else:
            reason = "repeats another pair" if (pattern, base, frozenset(rows)) in seen else None
            seen.add((pattern, base, frozenset(rows)))
        answers.append(rows)
        reasons.append(reason)
        candidates.append(0 if reason else sizes[group + 1] - (groups[base] == group))
    pairs["base_row"], pairs["answer_rows"], pairs["candidates"] = found.base, answers, candidates
    pairs["dropped"] = pd.array(reasons, dtype="str")


def _fold(pairs: pd.DataFrame, settings: PairSettings, folding: FoldSettings, name: str) -> None:
    pairs["family"], pairs["fold"] = np.int32(-1), np.int32(folds.TRAIN_ONLY)
    if settings.fold_column:
        column = reading.column(pairs, settings.fold_column)
        pairs["fold"] = folds.imported(pairs[column].tolist(), settings.fold_column)
    else:
        sizes = pairs["dropped"].isna().groupby(pairs["pattern"]).transform("sum")
        pairs.loc[pairs["dropped"].isna() & (sizes < folding.folds), "dropped"] = TOO_FEW
    kept = pairs[pairs["dropped"].isna()]
    if kept.empty:
        return
    family = folds.families(
        [[b, *a] for b, a in zip(kept["base_row"], kept["answer_rows"], strict=True)]
    )
    pairs.loc[kept.index, "family"] = family
    if not settings.fold_column:
        pairs.loc[kept.index, "fold"] = folds.assign(
            kept["pattern"].tolist(), kept["base"].tolist(), family, folding.folds, folding.seed
        )
    # A pattern that lies in one fold has nothing to train on, or nothing to test.
    fold = pairs.loc[kept.index, "fold"]
    pairs.loc[kept.index[fold.groupby(kept["pattern"]).transform("nunique") < 2], "dropped"] = (
        TOO_FEW
    )
    if divided := int((fold.groupby(family).nunique() > 1).sum()):
        progress.say(f"{name}: the imported folds divide {divided:,} word families")
