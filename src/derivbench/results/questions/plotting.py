"""From rows of a table to the parts of a figure, in the units of the run's headline."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from derivbench.results.exhibits import Plot
from derivbench.results.figures import Series
from derivbench.results.run import SPELLING_MARK, Experiment
from derivbench.results.view import View


def in_units(view: View, scores: Any) -> Any:
    return scores if view.metric.lower_is_better else 100 * scores


def axis_label(view: View) -> str:
    return view.metric.label + ("" if view.metric.lower_is_better else " (%)")


def series(view: View, rows: pd.DataFrame, places: Iterable[float], column: str) -> Series:
    """With the intervals, where the table has them."""
    columns = [name for name in (column, f"{column}_low", f"{column}_high") if name in rows]
    return Series(list(places), *(in_units(view, rows[name].to_numpy(float)) for name in columns))


def title(view: View, experiment: Experiment) -> str:
    """A figure travels without its caption, so its title explains the mark."""
    text = f"{experiment.dataset} in {experiment.space}"
    if view.run.carries_spelling(experiment.space):
        return f"{text} {SPELLING_MARK} (carries spelling)"
    return text


def plot(kind: str, view: View, experiment: Experiment, caption: str, figure: Figure) -> Plot:
    name = f"{kind}/{experiment.dataset}/{experiment.space}"
    return Plot(name, f"{title(view, experiment)}: {caption}", figure)
