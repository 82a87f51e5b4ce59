"""The `family` and `fold` of matched pairs. A pattern that cannot be split is dropped."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from derivbench.config.datasets import FoldSettings, PairSettings
from derivbench.config.errors import InputError
from derivbench.datasets import coverage, folds, lookup, reading
from derivbench.io import progress

Links = list[list[Hashable]]
"""For each pair, the rows and spellings that tie it to its family."""


def by_families(
    pairs: pd.DataFrame, links: Links, settings: PairSettings, wanted: FoldSettings, name: str
) -> None:
    pairs["family"] = np.int32(-1)
    pairs["fold"] = np.int32(folds.TRAIN_ONLY)
    if settings.fold_column:
        column = reading.column(pairs, settings.fold_column)
        pairs["fold"] = folds.imported(pairs[column].tolist(), settings.fold_column)
    else:
        usable = pairs["dropped"].isna()
        sizes = usable.groupby(pairs["pattern"]).transform("sum")
        pairs.loc[usable & (sizes < wanted.folds), "dropped"] = coverage.TOO_FEW
        _drop_overwhelmed_patterns(pairs, links, name)
    kept = pairs[pairs["dropped"].isna()]
    if kept.empty:
        return
    family = folds.families([links[at] for at in kept.index])
    pairs.loc[kept.index, "family"] = family
    if not settings.fold_column:
        bases = kept["derived" if settings.reverse else "base"]  # the same folds both ways
        pairs.loc[kept.index, "fold"] = folds.assign(
            kept["pattern"].tolist(), bases.tolist(), family, wanted.folds, wanted.seed
        )
    # A pattern that lies in one fold has nothing to train on, or nothing to test.
    fold = pairs.loc[kept.index, "fold"]
    in_one_fold = fold.groupby(kept["pattern"]).transform("nunique") < 2
    pairs.loc[kept.index[in_one_fold], "dropped"] = coverage.TOO_FEW
    if divided := int((fold.groupby(family).nunique() > 1).sum()):
        progress.say(f"{name}: the imported folds divide {divided:,} word families")


def _drop_overwhelmed_patterns(pairs: pd.DataFrame, links: Links, name: str) -> None:
    """A pattern that is one family by itself goes first, since it may be what links the others."""
    for across_patterns in (False, True):
        kept = pairs[pairs["dropped"].isna()]
        if kept.empty:
            return
        patterns = kept["pattern"].tolist()
        scoped = [links[at] for at in kept.index]
        if not across_patterns:
            by_pair = zip(patterns, scoped, strict=True)
            scoped = [[(pattern, key) for key in keys] for pattern, keys in by_pair]
        table = _largest_families(patterns, folds.families(scoped))
        hopeless = table[table["overwhelming"]]
        pairs.loc[kept.index[kept["pattern"].isin(hopeless.index)], "dropped"] = coverage.ONE_FAMILY
        _mention_family(hopeless, name, "leaves too little to train on, so it is not scored")
    lopsided = table[~table["overwhelming"] & (2 * table["inside"] > table["pairs"])]
    _mention_family(lopsided, name, "is tested with only the other pairs to train on")


def _largest_families(patterns: list[str], family: np.ndarray) -> pd.DataFrame:
    """For each pattern: its `pairs`, those `inside` its largest family, and whether that family
    is `overwhelming`, in that its fold would have next to nothing to train on."""
    sizes = pd.DataFrame({"pattern": patterns, "family": family}).value_counts()
    table = sizes.groupby("pattern").agg(pairs="sum", inside="max")
    outside = table["pairs"] - table["inside"]
    table["overwhelming"] = (4 * outside < table["pairs"]) & (outside < folds.ENOUGH_TO_TRAIN)
    return table


def _mention_family(table: pd.DataFrame, name: str, outcome: str) -> None:
    if not table.empty:
        inside, size = table["inside"].iloc[0], table["pairs"].iloc[0]
        others = f" (likewise {len(table) - 1:,} more patterns)" if len(table) > 1 else ""
        progress.say(
            f"{name}: {inside:,} of the {size:,} pairs of the pattern {table.index[0]!r} form one "
            f"word family, which {outcome}{others}"
        )


def leave_one_out(pairs: pd.DataFrame, found: lookup.Found, links: Links, name: str) -> None:
    """As vecto does: fold n tests the n-th pair of each pattern. Families serve the statistics."""
    lacks_first = np.array([next(iter(listed.values())) < 0 for listed in found.answers])
    pairs.loc[pairs["dropped"].isna() & lacks_first, "dropped"] = "first answer has no vector"
    usable = pairs["dropped"].isna()
    sizes = usable.groupby(pairs["pattern"]).transform("sum")
    if sizes.max() > folds.MOST_FOLDS:
        raise InputError(
            f"{name}: the pattern {pairs['pattern'][sizes.idxmax()]!r} has {sizes.max():,} pairs, "
            f"and leaving one out is limited to {folds.MOST_FOLDS:,}; take the default `protocol`"
        )
    pairs.loc[usable & (sizes < 2), "dropped"] = coverage.TOO_FEW
    kept = pairs[pairs["dropped"].isna()]
    pairs["family"] = np.int32(-1)
    pairs["fold"] = np.int32(folds.TRAIN_ONLY)
    pairs.loc[kept.index, "family"] = folds.families([links[at] for at in kept.index])
    pairs.loc[kept.index, "fold"] = kept.groupby("pattern").cumcount().astype(np.int32)
