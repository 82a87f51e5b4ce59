"""Matching a pair list to a space: which pairs can be scored, why others cannot, and the folds."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from derivbench.config.datasets import FoldSettings, PairSettings
from derivbench.config.errors import InputError
from derivbench.datasets import answers, coverage, lookup, reading, splitting
from derivbench.datasets.splitting import Links
from derivbench.datasets.twins import twin_key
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


def prepare(
    listed: pd.DataFrame,
    space: Space,
    settings: PairSettings,
    fold_settings: FoldSettings,
    name: str,
) -> pd.DataFrame:
    """Every listed pair, in alphabetical order, with the columns in ADDED."""
    pairs = listed.rename(columns=lambda c: f"input_{c}" if c.casefold() in _RESERVED else c)
    for wanted in filter(None, [settings.fold_column, settings.rating, *settings.breakdown]):
        try:
            reading.column(pairs, wanted)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    if settings.reverse:
        pairs = _reversed(pairs, lookup.find(pairs, space, settings))
    order = reading.KEY + sorted(set(pairs.columns) - set(reading.KEY))
    pairs = pairs.sort_values(order, ignore_index=True)
    found = lookup.find(pairs, space, settings)
    _mention_endings(found, settings, name)
    _match(pairs, found, space)
    links = _links(pairs, found, space, settings)
    if settings.protocol == "vecto":
        splitting.leave_one_out(pairs, found, links, name)
    else:
        splitting.by_families(pairs, links, settings, fold_settings, name)
    coverage.check(pairs, found, space, settings, name)
    return pairs


def _reversed(pairs: pd.DataFrame, found: lookup.Found) -> pd.DataFrame:
    """Each of several answers becomes the start of a pair of its own."""
    single = pairs.assign(derived=[list(listed) for listed in found.answers]).explode("derived")
    swap = {"base": "derived", "base_pos": "derived_pos"}
    swap |= {second: first for first, second in swap.items()}
    swapped = single.astype({"derived": "str"}).rename(columns=swap)
    return swapped[reading.KEY + [c for c in swapped.columns if c not in reading.KEY]]


def _mention_endings(found: lookup.Found, settings: PairSettings, name: str) -> None:
    unknown = (word for listed in found.answers for word, row in listed.items() if row < 0)
    unsplit = [word for word in unknown if answers.has_ending(word)]
    if unsplit and settings.separator is None:
        progress.say(
            f"{name}: {len(unsplit):,} cells such as {unsplit[0]!r} count as one word, which has "
            "no vector. If they list several answers, set `answer_separator: /` "
            "(--answer-separator /)"
        )


def _match(pairs: pd.DataFrame, found: lookup.Found, space: Space) -> None:
    groups = space.geometry.groups
    group_sizes = np.bincount(groups + 1)
    seen = set()
    answer_rows, reasons, candidates = [], [], []
    for pattern, base, listed in zip(
        pairs["pattern"].tolist(), found.base.tolist(), found.answer_rows(), strict=True
    ):
        others = [row for row in listed if row != base]
        competing = [row for row in others if groups[row] >= 0]
        group = groups[competing[0]] if competing else -1
        rows = [row for row in competing if groups[row] == group]
        identity = (pattern, base, frozenset(rows))
        reason = None
        if base < 0:
            reason = "base has no vector" if listed else "neither word has a vector"
        elif not listed:
            reason = "derived word has no vector"
        elif not others:
            reason = "both words share a row"
        elif not rows:
            reason = "derived word is not a candidate"
        elif identity in seen:
            reason = "repeats another pair"
        seen.add(identity)
        answer_rows.append(rows)
        reasons.append(reason)
        candidates.append(0 if reason else group_sizes[group + 1] - (groups[base] == group))
    pairs["base_row"] = found.base
    pairs["answer_rows"] = answer_rows
    pairs["candidates"] = candidates
    pairs["dropped"] = pd.array(reasons, dtype="str")


def _links(pairs: pd.DataFrame, found: lookup.Found, space: Space, settings: PairSettings) -> Links:
    """Lachen and lachen, or x_N and x_V, have rows of their own but nearly the same vector."""
    rows = sorted(
        {*found.base.tolist(), *(r for rows in pairs["answer_rows"] for r in rows)} - {-1}
    )
    tagged_space = space.matching.tagged
    labels = (twin_key(label, tagged_space) for label in space.labels(rows))
    key_of_row = dict(zip(rows, labels, strict=True))
    links: Links = []
    for base, base_row, listed, answer_rows in zip(
        pairs["base"], found.base.tolist(), found.answers, pairs["answer_rows"], strict=True
    ):
        words = [base, *(word for word, row in listed.items() if row in answer_rows)]
        keys: list[Hashable] = [twin_key(word, settings.tagged) for word in words]
        keys += [key_of_row[row] for row in (base_row, *answer_rows) if row >= 0]
        links.append(list(dict.fromkeys(keys)))
    return links
