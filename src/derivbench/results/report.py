"""The report: one page that opens offline, with the figures, the workbook and the paper files."""

import base64
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from derivbench.io import atomic
from derivbench.results import (
    coverage,
    explorer,
    figures,
    grids,
    overview,
    paper,
    published,
    questions,
    workbook,
)
from derivbench.results.folder import Results
from derivbench.results.paper.references import References
from derivbench.results.run import REFERENCE
from derivbench.results.view import View, configurations_in, name_of

MOST_BYTES = 9_500_000  # of the page, so that it can be sent by mail
MOST_PICTURE_BYTES = 2_500_000  # the page names the files of the pictures beyond
MOST_ROWS = 1000  # of one table; the workbook has the rest


def write(results: Results, extras: dict[str, Path], out: Path) -> None:
    """Write everything under `out`. `extras` are the optional tables that were made, by name."""
    view = View(results, extras)
    main = grids.main(view.scores, view.verdicts, view.run, view.table("controls"))
    notes = [[note] + [""] * len(view.run.experiments) for note in main.notes]
    main_sheet = pd.DataFrame([*main.rows, *main.footer, *notes], columns=list(main.header))
    workbook.write({"main": main_sheet} | view.tables, out / "tables/tables.xlsx")

    with figures.style():
        score_plots, answered = overview.plots(view), questions.answered(view)
        plots = score_plots + [plot for question in answered for plot in question.plots]
        pictures = {
            plot.name: figures.save(plot.figure, out / "figures" / plot.name) for plot in plots
        }
    references = References(view)
    tables = [table for question in answered for table in question.tables if table.in_paper]
    paper.write(view, references, tables, plots, out / "figures", out / "paper")

    content = {
        "example": overview.example(view),
        "glossary": [*overview.glossary(view).items(), *overview.data_glossary(view)],
        "cards": overview.cards(view),
        "score_tables": overview.details(view),
        "score_plots": score_plots,
        "questions": answered,
        "coverage": coverage.ask(view),
        "pictures": _embedded(pictures),
        "references": references.as_text(),
    }
    atomic.write_text(out / "report.html", _page(view, content))


def _embedded(pictures: dict[str, bytes]) -> dict[str, str]:
    embedded, size = {}, 0
    for name, png in pictures.items():
        size += len(png)
        if size <= MOST_PICTURE_BYTES:
            embedded[name] = base64.b64encode(png).decode()
    return embedded


def _page(view: View, content: dict[str, Any]) -> str:
    run = view.run
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("page")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["thousands"] = "{:,}".format
    environment.globals |= {"most_rows": MOST_ROWS, "pictures": content["pictures"]}
    names = [name_of(configuration) for configuration in configurations_in(view.scores)]
    first = name_of(view.best(run.experiments[0]))
    rivals = [name_of(REFERENCE), f"avgadd {REFERENCE[1]}", "avgadd", *names]
    content = content | {
        "run": run,
        "metric": view.metric,
        "last_hit": view.last_hit,
        "notes": grids.context(view.scores, run),
        "has_poster": any(published.of(view, experiment) for experiment in run.experiments),
        "names": names,
        "first": first,
        "second": next((name for name in rivals if name in names and name != first), first),
        "labels": [view.label(experiment) for experiment in run.experiments],
        "configuration": yaml.safe_dump(run.configuration, allow_unicode=True),
    }
    template = environment.get_template("report.html")
    # The explorer gets whatever the rest of the page leaves.
    taken = len(template.render(content, packed=[]).encode())
    packed = explorer.pack(view.results, max(MOST_BYTES - taken, 100_000))
    return template.render(content, packed=packed)
