"""Did my change help? Two folders of results, on the pairs that both have scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from derivbench.config import analyses
from derivbench.config.errors import InputError
from derivbench.datasets.reading import KEY
from derivbench.evaluation import intervals, permutation
from derivbench.evaluation.metrics import LEVEL, Metric
from derivbench.evaluation.weighted import Scores
from derivbench.results import changes, markup
from derivbench.results.changes import Side
from derivbench.results.folder import Results
from derivbench.results.run import KEYS, SPELLING_MARK, Configuration, Experiment, Run

LEGEND = (
    "on the pairs that both runs scored. The difference is the second less the first, with its "
    "95% interval; * marks one that is significant (Holm-corrected permutation test over word "
    "families)."
)


@dataclass
class Comparison:
    table: pd.DataFrame
    """A row per configuration. The columns `other_…` name it in the second run."""
    changes: list[str]
    """What differs between the runs, besides their scores."""
    metric: Metric

    def __repr__(self) -> str:
        text = markup.for_terminal(markup.markdown(self._grid()))
        if not self.changes:
            return f"{text}\nNothing else that the runs record differs.\n"
        return f"{text}\nWhat else differs:\n" + "".join(f"- {line}\n" for line in self.changes)

    def _grid(self) -> markup.Grid:
        show, difference = self.metric.show, self.metric.show_difference
        rows = []
        for row in self.table.to_dict("records"):
            names = [changes.renamed(row[key], row[f"other_{key}"]) for key in KEYS]
            names[1] += f" {SPELLING_MARK}" if row["carries_spelling"] else ""
            scores = [f"{row['pairs']:,}", show(row["score"]), show(row["other_score"])]
            gain = difference(row["difference"]) + ("*" if row["significant"] else "")
            interval = (
                f"{difference(row['difference_low'])} to {difference(row['difference_high'])}"
            )
            rows.append([*names, *scores, gain, interval, f"{row['p_holm']:.3f}"])
        header = [*map(str.capitalize, KEYS), "Pairs", "First", "Second", "Difference"]
        notes = [f"{self.metric.description}, {LEGEND}"]
        if self.table["carries_spelling"].any():
            notes.append(f"{SPELLING_MARK} The vectors of one run, or of both, carry spelling.")
        return markup.Grid([*header, "Interval", "p"], rows, len(KEYS), notes=notes)


def compare(
    first: str | Path | Results, second: str | Path | Results, headline: str | None = None
) -> Comparison:
    """Paired differences between two runs, and what else differs between them.

    first, second: Folders of results, or what `evaluate` returned.
    headline: The metric to compare by; by default that of the first run.
    """
    before, after = (run if isinstance(run, Results) else Results(run) for run in (first, second))
    metric = Metric(analyses.headline(headline or before.run.headline))
    side_of = cache(Side.read)
    frames = []
    lines: list[str] = []
    for one, other in _experiments(before.run, after.run):
        sides = side_of(before, one.dataset, one.space), side_of(after, other.dataset, other.space)
        shared = sides[0].pairs.index.intersection(sides[1].pairs.index)
        if len(shared):
            frames.append(_differences(*sides, shared, metric))
            lines += changes.of_experiment(*sides, shared)
    if not frames:
        raise InputError(
            f"{before.folder} and {after.folder} have no scored pair in common; compare runs on "
            "the same list, with the same pattern labels"
        )
    table = pd.concat(frames, ignore_index=True)
    table["p_holm"] = permutation.holm(table["p"].to_numpy())
    table["significant"] = table["p_holm"] < LEVEL
    lines += changes.of_runs(before, after, table)
    return Comparison(table, list(dict.fromkeys(lines)), metric)


def _experiments(first: Run, second: Run) -> Iterator[tuple[Experiment, Experiment]]:
    """Equal names go together. Of what is left, those with one dataset do, and then the rest."""
    ones, others = first.experiments, second.experiments
    for names in ({"dataset", "space"}, {"dataset"}, set()):
        matches = [
            (one, other)
            for one, other in product(ones, others)
            if one.model_dump(include=names) == other.model_dump(include=names)
        ]
        yield from matches
        ones = [one for one in ones if all(one is not taken for taken, _ in matches)]
        others = [other for other in others if all(other is not taken for _, taken in matches)]


def _configurations(first: Side, second: Side) -> list[tuple[Configuration, Configuration]]:
    """Those that both runs have; failing that, the method or the scaling was the change."""
    every = list(product(first.ranks, second.ranks))
    same = [(one, other) for one, other in every if one == other]
    half_same = [(one, other) for one, other in every if one[0] == other[0] or one[1] == other[1]]
    return same or half_same or every


def _differences(first: Side, second: Side, shared: pd.MultiIndex, metric: Metric) -> pd.DataFrame:
    matches = _configurations(first, second)
    places = [side.pairs.index.get_indexer(shared) for side in (first, second)]
    before = np.array([first.ranks[one][places[0]] for one, _ in matches])
    after = np.array([second.ranks[other][places[1]] for _, other in matches])
    patterns = pd.factorize(shared.get_level_values(KEY[0]))[0]
    families = _joined(*(side.pairs["family"][shared].to_numpy() for side in (first, second)))
    both, seed = np.concatenate([before, after]), first.run.seed
    scores = Scores(both, patterns, families, [metric.name])().reshape(2, -1)
    resampled = intervals.bootstrap(both, patterns, families, [metric.name], seed)
    resampled = resampled.reshape(2, len(matches), -1)
    low, high = intervals.interval(resampled[1] - resampled[0]).T
    flips = permutation.flips_for(len(first.run.experiments) * len(matches))
    difference, p = permutation.paired_test(after, before, patterns, families, metric, seed, flips)
    names = [(*first.names, *one, *second.names, *other) for one, other in matches]
    frame = pd.DataFrame(names, columns=[*KEYS, *(f"other_{key}" for key in KEYS)])
    columns: dict[str, Any] = {
        "carries_spelling": first.carries_spelling or second.carries_spelling,
        "pairs": len(shared),
        "score": scores[0],
        "other_score": scores[1],
        "difference": difference,
        "difference_low": low,
        "difference_high": high,
        "p": p,
    }
    return frame.assign(**columns)


def _joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Pairs are one family here if they are in either run."""
    second = second + first.max() + 1
    size = second.max() + 1
    links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][first])
