"""What differs between two runs besides their scores, in plain sentences."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from derivbench.datasets.reading import KEY
from derivbench.results.folder import Results
from derivbench.results.run import KEYS, Configuration, Run

MOST_SETTINGS = 20
LONGEST_VALUE = 80


@dataclass
class Side:
    """One experiment of a finished run."""

    run: Run
    names: tuple[str, str]  # the dataset and the space
    pairs: pd.DataFrame  # fold, family and candidates, indexed by the pair's words
    ranks: dict[Configuration, np.ndarray]

    @classmethod
    def read(cls, results: Results, dataset: str, space: str) -> "Side":
        described = ["fold", "family", "candidates"]
        rows = results.predictions_of(dataset, space, [*KEY, *KEYS[2:], "rank", *described])
        rows = rows.sort_values([*KEY, "family"], kind="stable")
        scored = results.scores.query("dataset == @dataset and space == @space")
        by_configuration = rows.groupby(["method", "scaling"])
        ranks = {}
        for configuration in zip(scored["method"], scored["scaling"], strict=True):
            pairs = by_configuration.get_group(configuration)
            ranks[configuration] = pairs["rank"].to_numpy(float)
        # A tagged list can have the same words twice, as different parts of speech.
        pairs = pairs.assign(occurrence=pairs.groupby(KEY).cumcount())
        pairs = pairs.set_index([*KEY, "occurrence"])[described]
        return cls(results.run, (dataset, space), pairs, ranks)

    @property
    def carries_spelling(self) -> bool:
        return self.run.carries_spelling(self.names[1])

    @property
    def checksums(self) -> list[str]:
        """Of the vectors' files, whatever those are called."""
        return sorted(self.run.spaces[self.names[1]].get("sha256", {}).values())


def renamed(before: str, after: str) -> str:
    return before if before == after else f"{before} → {after}"


def of_experiment(first: Side, second: Side, shared: pd.MultiIndex) -> Iterator[str]:
    dataset, space = map(renamed, first.names, second.names)
    where = f"{dataset} in {space}"
    if first.checksums != second.checksums:
        yield f"{space}: the vectors differ."
    only_first, only_second = len(first.pairs) - len(shared), len(second.pairs) - len(shared)
    if only_first or only_second:
        yield (
            f"{where}: the pairs differ, and so does the training data. Left out here are "
            f"{only_first:,} of the first run and {only_second:,} of the second."
        )
    before, after = first.pairs.loc[shared], second.pairs.loc[shared]
    if (before["candidates"] != after["candidates"]).any():
        sizes = [f"{pairs['candidates'].mean():,.0f}" for pairs in (before, after)]
        yield (
            f"{where}: the candidates differ ({' → '.join(sizes)}). Fewer candidates raise a "
            "score by themselves."
        )
    if moved := int((before["fold"] != after["fold"]).sum()):
        yield f"{where}: the folds differ, for {moved:,} of the {len(shared):,} shared pairs."


def of_runs(first: Results, second: Results, compared: pd.DataFrame) -> Iterator[str]:
    for name, results, prefix in (("first", first, ""), ("second", second, "other_")):
        taken = pd.MultiIndex.from_frame(compared[[prefix + key for key in KEYS]])
        scored = results.scores[KEYS]
        left = scored[~pd.MultiIndex.from_frame(scored).isin(taken)]
        for (dataset, space), rows in left.groupby(KEYS[:2], sort=False):
            listed = ", ".join(rows["method"] + " (" + rows["scaling"] + ")")
            yield f"Only in the {name} run: {dataset} in {space}, with {listed}."
    versions = list(_changed(first.run.versions, second.run.versions, ""))
    if versions:
        yield f"Versions: {'; '.join(versions)}."
    settings = list(_changed(first.run.configuration, second.run.configuration, ""))
    yield from (f"Setting {line}" for line in settings[:MOST_SETTINGS])
    if len(settings) > MOST_SETTINGS:
        yield f"{len(settings) - MOST_SETTINGS} more settings differ; see the two files run.json."


def _changed(before: Any, after: Any, path: str) -> Iterator[str]:
    if isinstance(before, Mapping | None) and isinstance(after, Mapping | None):
        before, after = before or {}, after or {}
        for key in before | after:
            yield from _changed(before.get(key), after.get(key), f"{path}.{key}" if path else key)
    elif before != after:
        yield f"{path}: {_shown(before)} → {_shown(after)}"


def _shown(value: Any) -> str:
    text = "not set" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…"
