"""Three kinds of figure, each as wide as a column of an ACL paper.

Margins are computed from the labels' widths, since Matplotlib's layout engines would draw each
figure twice more.
"""

import io
import math
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from anyascii import anyascii
from matplotlib import font_manager, ticker
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path
from PIL import Image

WIDTH = 7.7 / 2.54  # all lengths are in inches
LINE = 0.155
FONT_SIZE = 8.5
# The colours differ in lightness, and markers and dashes differ too, so grey print loses nothing.
COLOURS = ["#004488", "#BB5566", "#DDAA33", "#000000"]
MARKERS = "os^DvPX"
DASHES = ["-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1))]
# STIX comes with Matplotlib, matches a paper's Times, and is much quicker to embed than DejaVu.
STYLE: Any = {
    "font.family": "STIXGeneral",
    "font.size": FONT_SIZE, "axes.spines.top": False, "axes.spines.right": False,
    "axes.linewidth": 0.6, "axes.axisbelow": True, "grid.color": "#e3e3e3", "grid.linewidth": 0.6,
    "lines.linewidth": 1.1, "lines.markersize": 3.2, "legend.frameon": False,
    "legend.handlelength": 1.6, "legend.columnspacing": 0.8,
    "legend.handletextpad": 0.4, "legend.labelspacing": 0.3,
    "text.parse_math": False, "pdf.fonttype": 42, "figure.dpi": 300,
}  # fmt: skip


class Series(NamedTuple):
    """Values at `places`: the numbers of a dot plot's rows, or a line's x."""

    places: Any
    values: Any
    low: Any = None
    high: Any = None


def style() -> AbstractContextManager[None]:
    """Figures are made and saved within this, so that a user's own settings do not reach them."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    return matplotlib.rc_context(defaults | STYLE)


def save(figure: Figure, stem: Path) -> bytes:
    """Write the PDF and the PNG, and return the PNG."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    # With a palette it is a third of the size, which counts in the page.
    paletted = image.quantize(128, Image.Quantize.MAXCOVERAGE)
    paletted.save(png := io.BytesIO(), "png", dpi=(figure.dpi, figure.dpi))
    Path(f"{stem}.png").write_bytes(png.getvalue())
    return png.getvalue()


def dots(
    title: str, rows: Sequence[str], series: Mapping[str, Series], label: str, log: bool = False
) -> Figure:
    """A row for each name, with a dot for each series and its interval."""
    names = [drawable(row) for row in rows]
    row_height = 0.09 + 0.04 * len(series)
    height = min(max(len(rows), 2) * row_height, 7)
    legend = [name for name in series if name]
    figure, axes = _panel(title, height, names, legend)
    for at, points in enumerate(series.values()):
        places = np.asarray(points.places) + 0.7 * ((at + 0.5) / len(series) - 0.5)
        look = _look(at)
        if points.low is not None:
            axes.hlines(places, points.low, points.high, look["color"], linewidth=0.8)
        axes.plot(points.values, places, **look | {"linestyle": "none"}, clip_on=False)
    if len(series) > 1:
        between = np.arange(len(rows) - 1) + 0.5
        across = axes.get_yaxis_transform()
        axes.hlines(between, 0, 1, STYLE["grid.color"], linewidth=0.5, transform=across, zorder=0)
    axes.set_yticks(range(len(rows)), names)
    axes.tick_params("y", length=0)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    _scale(axes, "x", log)
    axes.grid(axis="x")
    return _finish(figure, axes, label, legend)


def lines(
    title: str,
    series: Mapping[str, Series],
    ticks: Sequence[int],
    x_label: str,
    y_label: str,
    log_x: bool = False,
    log_y: bool = False,
) -> Figure:
    figure, axes = _panel(title, 1.6, ["10,000 n" if log_y else "100 n"], list(series))
    for at, points in enumerate(series.values()):
        look = _look(at)
        axes.plot(points.places, points.values, **look, markevery=max(len(points.values) // 6, 1))
        if points.low is not None:
            axes.vlines(points.places, points.low, points.high, look["color"], linewidth=0.8)
    if log_x:
        axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    _scale(axes, "y", log_y)
    axes.set_ylabel(y_label, labelpad=2)
    axes.grid()
    return _finish(figure, axes, x_label, list(series))


def heat(title: str, values: pd.DataFrame, label: str, lower_is_better: bool) -> Figure:
    """The better a cell, the darker."""
    figure, axes = _panel(title, min(0.19 * len(values), 7), list(values.index), [])
    merit = -values if lower_is_better else values
    shades = (merit - merit.min(axis=None)) / (merit.max(axis=None) - merit.min(axis=None) or 1)
    axes.pcolormesh(shades, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    size = min(FONT_SIZE, 60 / values.shape[1])
    for (row, column), value in np.ndenumerate(values.to_numpy()):
        ink = "white" if shades.iat[row, column] > 0.6 else "black"
        text = "" if math.isnan(value) else f"{value:.1f}"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=ink, size=size)
    axes.set_xticks(np.arange(values.shape[1]) + 0.5, values.columns, size=size)
    axes.set_yticks(np.arange(len(values)) + 0.5, values.index)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return _finish(figure, axes, label, [])


def _look(at: int) -> dict[str, Any]:
    return {
        "color": COLOURS[at % len(COLOURS)],
        "marker": MARKERS[at % len(MARKERS)],
        "linestyle": DASHES[at % len(DASHES)],
    }


def _panel(title: str, height: float, beside: list[str], legend: list[str]) -> tuple[Figure, Any]:
    """Axes of this height, with room for the title, the labels `beside` them and the legend."""
    title_lines = textwrap.wrap(title, 52)
    top = 0.08 + LINE * len(title_lines)
    bottom = 0.4 + LINE * math.ceil(len(legend) / _legend_columns(legend))
    left = 0.14 + max(map(_width, beside))
    total = top + height + bottom
    figure = Figure((WIDTH, total))
    axes = figure.add_axes(
        (left / WIDTH, bottom / total, 1 - (left + 0.14) / WIDTH, height / total)
    )
    figure.text(0.01, 1 - 0.03 / total, "\n".join(title_lines), va="top", linespacing=1.15)
    return figure, axes


def _finish(figure: Figure, axes: Any, label: str, legend: list[str]) -> Figure:
    # Flush right, a long label can reach under the names of the rows.
    axes.set_xlabel(label, loc="right", labelpad=2)
    axes.minorticks_off()
    if legend:
        names = [drawable(name, 40) for name in legend]
        columns = _legend_columns(legend)
        figure.legend(axes.lines, names, loc="lower center", ncols=columns, borderaxespad=0)
    return figure


def _scale(axes: Any, which: str, log: bool) -> None:
    """`log` applies only to a range that has room for several of its ticks."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    least, most = axis.get_data_interval()
    if log and most > 100:
        axes.set(**{f"{which}scale": "log"})
        axes.set(**{f"{which}lim": (0.9, 1.3 * most)})
        axis.set_major_locator(ticker.LogLocator(numticks=4))
        axis.set_major_formatter("{x:,.0f}")
    else:
        axes.set(**{f"{which}lim": (min(least, 0), None)})
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))


def _legend_columns(names: list[str]) -> int:
    widest = max((_width(drawable(name, 40)) for name in names), default=0)
    return max(int((WIDTH + 0.08) / (widest + 0.34)), 1)


@cache
def _width(text: str) -> float:
    font = font_manager.FontProperties(size=FONT_SIZE)
    return float(text_to_path.get_text_width_height_descent(text, font, False)[0] / 72)


def drawable(label: str, most: int = 32) -> str:
    """One short line. Letters that the font lacks are transliterated, or they would be boxes."""
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    signs = (s if font.get_char_index(ord(s)) else anyascii(s) for s in " ".join(label.split()))
    text = "".join(signs)
    while len(text) > most or _width(text) > most * 0.06:
        text = text[: min(most, len(text) - 1) - 1] + "…"
    return text
