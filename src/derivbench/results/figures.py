"""The plots. Each is one panel, so that it fits a column of a paper and a narrow screen."""

import io
from collections.abc import Iterator
from itertools import cycle, product
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from derivbench.datasets.weights import headline_weights
from derivbench.io import atomic
from derivbench.results import grids
from derivbench.results.folder import Results
from derivbench.results.run import Experiment

# Okabe and Ito's palette for colour-blind readers. Markers and dashes differ as well.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS = "osD^vPX"
STYLE: Any = {
    "font.size": 9, "axes.titlesize": 10, "axes.spines.top": False, "axes.spines.right": False,
    "legend.frameon": False, "grid.color": "#e3e3e3", "axes.axisbelow": True,
    "text.parse_math": False, "pdf.fonttype": 42, "svg.hashsalt": "derivbench",
}  # fmt: skip
WIDTH = 4.3
MOST_PATTERNS = 60


class Drawn(NamedTuple):
    kind: str
    title: str
    svg: bytes


def write(results: Results, sweep: pd.DataFrame | None, folder: Path) -> list[Drawn]:
    """Save every figure as PDF and PNG, and return it as SVG."""
    drawn = []
    with matplotlib.rc_context(STYLE):
        for name, title, figure in _all(results, sweep):
            figure.draw_without_rendering()
            figure.set_layout_engine("none")  # laid out once, not again for each format
            for suffix, metadata in {"pdf": {"CreationDate": None}, "png": {}}.items():
                with atomic.replacing(folder / f"{name}.{suffix}") as draft:
                    figure.savefig(draft, dpi=200, metadata=metadata)
            figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
            drawn.append(Drawn(name.partition("/")[0], title, svg.getvalue()))
    return drawn


def _all(results: Results, sweep: pd.DataFrame | None) -> Iterator[tuple[str, str, Figure]]:
    run = results.run
    scaling = next(filter(None, grids.shown_scalings(run)[::-1]))
    for experiment in run.experiments:
        place, title = (
            f"{experiment.dataset}/{experiment.space}",
            run.label(experiment.dataset, experiment.space),
        )
        yield f"methods/{place}", title, _methods(own(results.scores, experiment), title)
        ranks = pd.read_parquet(
            results.folder / "predictions.parquet",
            columns=["method", "scaling", "pattern", "rank"],
            filters=[("dataset", "==", experiment.dataset), ("space", "==", experiment.space)],
        )
        yield (
            f"recall/{place}",
            title,
            _recall(_under(ranks, scaling), run.methods, f"{title}, {scaling}"),
        )
        patterns = _under(own(results.patterns, experiment), scaling)
        yield f"patterns/{place}", title, _patterns(patterns, f"{title}, {scaling}")
        if sweep is not None and len(own(sweep, experiment)):
            yield f"sweep/{place}", title, _sweep(own(sweep, experiment), title)
    for space, records in run.hubness.items():
        if records:
            yield f"hubness/{space}", space, _hubness(records, space)


def own(frame: pd.DataFrame, experiment: Experiment) -> pd.DataFrame:
    return frame[(frame["dataset"] == experiment.dataset) & (frame["space"] == experiment.space)]


def _under(frame: pd.DataFrame, scaling: str) -> pd.DataFrame:
    """Methods that take no such scaling are shown without one."""
    has_it = frame["method"].isin(frame.loc[frame["scaling"] == scaling, "method"].unique())
    return frame[frame["scaling"] == np.where(has_it, scaling, "none")]


def _panel(height: float, title: str) -> tuple[Figure, Any]:
    figure = Figure((WIDTH, height), layout="constrained")
    axes = figure.add_subplot()
    axes.set_title(title, loc="left")
    return figure, axes


def _methods(scores: pd.DataFrame, title: str) -> Figure:
    methods, scalings = (list(dict.fromkeys(scores[key])) for key in ("method", "scaling"))
    figure, axes = _panel(1.2 + len(methods) * (0.12 + 0.08 * len(scalings)), title)
    for at, (scaling, colour, marker) in enumerate(zip(scalings, cycle(COLOURS), cycle(MARKERS))):
        rows = scores[scores["scaling"] == scaling]
        places = rows["method"].map(methods.index) + 0.7 * ((at + 0.5) / len(scalings) - 0.5)
        axes.hlines(places, 100 * rows["recall@5_low"], 100 * rows["recall@5_high"], colour)
        axes.plot(
            100 * rows["recall@5"], places, marker, color=colour, markersize=3.5, label=scaling
        )
    axes.set_yticks(range(len(methods)), methods)
    axes.set(
        xlim=(0, 100), ylim=(len(methods) - 0.5, -0.5), xlabel="Recall@5 (%), with 95% interval"
    )
    axes.grid(axis="x")
    figure.legend(loc="outside lower center", ncols=4)
    return figure


def _recall(ranks: pd.DataFrame, methods: list[str], title: str) -> Figure:
    figure, axes = _panel(3.1 + 0.05 * len(methods), title)
    ks = np.unique(np.geomspace(1, 1000, 60).round())
    for method, (dashes, colour) in zip(methods, cycle(product(["-", "--", ":"], COLOURS))):
        rows = ranks[ranks["method"] == method].sort_values("rank")
        if len(rows):
            reached = np.r_[0, headline_weights(pd.factorize(rows["pattern"])[0]).cumsum()]
            recall = 100 * reached[np.searchsorted(rows["rank"], ks, "right")]
            marker = MARKERS[COLOURS.index(colour)]
            axes.plot(
                ks,
                recall,
                dashes,
                color=colour,
                marker=marker,
                markevery=0.2,
                ms=3.5,
                lw=1.2,
                label=method,
            )
    axes.set(xscale="log", xlim=(1, 1000), ylim=(0, 100), xlabel="k", ylabel="Recall@k (%)")
    axes.set_xticks([1, 5, 10, 100, 1000], ["1", "5", "10", "100", "1,000"])
    axes.minorticks_off()
    axes.grid()
    figure.legend(loc="outside lower center", ncols=4, columnspacing=1, handlelength=1.6)
    return figure


def _heat(
    values: pd.DataFrame, title: str, limits: tuple[float, float], digits: int
) -> tuple[Figure, Any]:
    figure, axes = _panel(1.2 + 0.19 * len(values), title)
    figure.set_figwidth(max(WIDTH, 1.4 + 0.3 * values.shape[1]))
    axes.pcolormesh(values, cmap="Blues", vmin=limits[0], vmax=limits[1], edgecolors="w", lw=0.5)
    for (row, column), value in np.ndenumerate(values.to_numpy()):
        ink = "white" if value > np.interp(0.62, (0, 1), limits) else "black"
        axes.text(
            column + 0.5,
            row + 0.5,
            f"{value:.{digits}f}",
            ha="center",
            va="center",
            color=ink,
            size=8,
        )
    axes.set_xticks(np.arange(values.shape[1]) + 0.5, values.columns)
    axes.set_yticks(np.arange(len(values)) + 0.5, values.index)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure, axes


def _patterns(patterns: pd.DataFrame, title: str) -> Figure:
    sizes = patterns.groupby("pattern")["pairs"].first()
    if len(sizes) > MOST_PATTERNS:
        sizes, title = sizes.nlargest(MOST_PATTERNS), f"{title} ({MOST_PATTERNS} largest)"
    values = 100 * patterns.pivot(index="pattern", columns="method", values="recall@5")
    values = values.loc[sizes.index, list(dict.fromkeys(patterns["method"]))]
    values.index = [
        f"{' '.join(pattern.split())[:24]} ({size:,})" for pattern, size in sizes.items()
    ]
    figure, axes = _heat(values, title, (0, 100), 0)
    axes.tick_params("x", rotation=40, rotation_mode="xtick")
    return figure


def _sweep(scores: pd.DataFrame, title: str) -> Figure:
    values = 100 * scores.pivot(index="method", columns="scaling", values="recall@5")
    values = values.loc[
        list(dict.fromkeys(scores["method"])), list(dict.fromkeys(scores["scaling"]))
    ]
    return _heat(values, title, (values.min(axis=None), values.max(axis=None) + 1e-9), 1)[0]


def _hubness(records: list[dict[str, Any]], space: str) -> Figure:
    figure = Figure((WIDTH, 0.9 + 0.3 * len(records)), layout="constrained")
    figure.suptitle(space, x=0.02, ha="left", size=10)
    names = [f"{r['scaling']}, {'estimate' if r['estimate'] else 'exact'}" for r in records]
    measures = {"skewness": "Skewness", "robin_hood": "Robin Hood", "antihubs": "Antihubs"}
    for axes, key in zip(figure.subplots(1, 3, sharey=True), measures, strict=True):
        bars = axes.barh(
            names,
            [r[key] for r in records],
            color=[COLOURS[r["scaling"] != "none"] for r in records],
            hatch=["///" if r["estimate"] else "" for r in records],
            edgecolor="white",
        )
        axes.bar_label(bars, fmt="%.2f", padding=2, size=8)
        axes.set(xlabel=measures[key], xticks=[], xmargin=0.7, ylim=(len(names) - 0.4, -0.6))
    return figure
