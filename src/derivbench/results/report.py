"""The report: one page that opens offline, and beside it the figures and the workbook."""

import base64
import warnings
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from derivbench.io import atomic
from derivbench.results import explorer, figures, grids, published, workbook
from derivbench.results.folder import Results, read_tsv
from derivbench.results.run import PAGE, Experiment
from derivbench.results.verdicts import Verdicts

MOST_DROPPED = 300  # listed for each dataset; dropped.parquet has them all


def write(results: Results, extras: dict[str, Path], out: Path) -> None:
    """Write everything under `out`. `extras` are the optional tables that were made, by name."""
    run, verdicts = results.run, Verdicts(results.significance)
    optional = {name: read_tsv(path) for name, path in extras.items()}
    main = grids.main(results.scores, verdicts, run)
    sheets = {"main": pd.DataFrame([*main.rows, *main.footer], columns=list(main.header))}
    for name in (
        "scores",
        "significance",
        "patterns",
        "breakdown",
        "ratings",
        "hubness",
        "dropped",
    ):
        sheets[name] = getattr(results, name)
    workbook.write(sheets | optional, out / "tables/tables.xlsx")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables spell such labels right
        drawn = figures.write(results, optional.get("sweep"), out / "figures")
    environment = Environment(
        loader=FileSystemLoader(PAGE), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"percent": grids.percent, "thousands": "{:,}".format}
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    page = environment.get_template("report.html").render(
        run=run,
        scalings=grids.shown_scalings(run),
        cards=[_card(results, verdicts, experiment) for experiment in run.experiments],
        notes=grids.context(results.scores, run),
        marks=grids.MARKS,
        everything=grids.everything(results.scores, verdicts, run),
        breakdown=grids.across(results.breakdown, ["column", "value"], run),
        ratings=grids.plain(results.ratings.round(3)),
        spelling=grids.spelling(optional["spelling"], run) if "spelling" in optional else None,
        figures=drawn,
        explorer=explorer.packed(results),
        configuration=yaml.safe_dump(
            run.configuration, allow_unicode=True, default_flow_style=None
        ),
        citations=[published.STUDY, *dict.fromkeys(c for m in run.experiments for c in m.cite)],
    )
    atomic.write_text(out / "report.html", page)


def _card(results: Results, verdicts: Verdicts, experiment: Experiment) -> dict[str, Any]:
    scores, dropped = (
        figures.own(results.scores, experiment),
        figures.own(results.dropped, experiment),
    )
    cells = {}
    for row in scores.to_dict("records"):
        key = (experiment.dataset, experiment.space, row["method"], row["scaling"])
        cells[key[2:]] = row | {
            "mark": grids.marks(verdicts, *key),
            "gain": grids.gain(verdicts, *key),
        }
    return {
        "experiment": experiment,
        "label": results.run.label(experiment.dataset, experiment.space),
        "cells": cells,
        "first": next(iter(cells.values())),
        "published": published.of(experiment),
        "reasons": dropped["reason"].value_counts().to_dict(),
        "dropped": grids.plain(dropped.iloc[:MOST_DROPPED, 2:]),
        "more": max(len(dropped) - MOST_DROPPED, 0),
    }
