"""The parts of the results folder, each with the step that makes it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from derivbench.config.errors import InputError
from derivbench.pipeline import publishing, recovery
from derivbench.pipeline.inputs import File
from derivbench.pipeline.plan import evaluation, results, spaces
from derivbench.pipeline.plan.project import Plan
from derivbench.pipeline.step import Step

OPTIONAL_TABLES = {
    "sweep": "sweep",
    "spelling": "spelling",
    "learning": "curves",
    "repeats": "repeats",
}
"""The main table of each optional target, which also names its part, and the target."""


class Part(NamedTuple):
    name: str
    step: Step
    places: dict[str, str] | None = None


def tables(plan: Plan) -> Part:
    return Part("tables", results.tables(plan))


def optional(plan: Plan, table: str) -> Part:
    return Part(table, results.OPTIONAL[OPTIONAL_TABLES[table]](plan))


def report(plan: Plan, out: Path | None = None) -> Part:
    """It shows the optional tables that were asked for, and those in `out` that still fit."""
    listed = publishing.listed(out or plan.results)
    shown = []
    for table, target in OPTIONAL_TABLES.items():
        key = listed.get(table, {}).get("key")
        if target in plan.targets or (key and key == known_key(optional(plan, table).step)):
            shown.append(target)
    return Part("report", results.report(plan, tuple(shown)))


def folds(plan: Plan, dataset: str, space: str) -> Part:
    name = f"folds/{dataset}/{space}"
    return Part(name, evaluation.pairs(plan, dataset, space), {"folds.parquet": f"{name}.parquet"})


def vectors(plan: Plan, file: str) -> Part:
    space, ending = os.path.splitext(file)
    trained = spaces.vectors(plan, space)
    assert isinstance(trained, Step)
    return Part(f"vectors/{space}", trained, recovery.places(space, ending))


def publication(plan: Plan, part: Part, out: Path) -> publishing.Publication:
    """New tables take with them all that describes other scores."""
    files = [given.path for given in results.tables(plan).upstream() if isinstance(given, File)]
    return publishing.Publication(
        results=out,
        part=part.name,
        places=part.places,
        current=_current_keys(plan, out) if part.name == "tables" else None,
        inputs=[file for file in files if file.resolve().is_relative_to(out.resolve())],
    )


def _current_keys(plan: Plan, out: Path) -> dict[str, str]:
    listed = publishing.listed(out)
    parts = [folds(plan, *experiment) for experiment in plan.experiments]
    parts += [
        optional(plan, table)
        for table, target in OPTIONAL_TABLES.items()
        if table in listed or target in plan.targets
    ]
    parts.append(report(plan, out))
    return {part.name: key for part in parts if (key := known_key(part.step))}


def known_key(step: Step) -> str | None:
    """The key, if it can be told without running anything."""
    with suppress(InputError):
        if not step.awaited():
            return step.key
    return None
