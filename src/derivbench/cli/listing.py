"""`derivbench list`."""

import argparse
import os
from pathlib import Path
from typing import Any


def add_to(commands: Any) -> None:
    parser = commands.add_parser("list", help="the spaces, datasets, methods and scalings")
    parser.set_defaults(run=run)
    parser.add_argument("--configfile", action="append", type=Path, default=[], metavar="FILE")


def run(options: argparse.Namespace) -> None:
    from derivbench.config.project import from_files
    from derivbench.search.scalings import Scalings
    from derivbench.workflow.plan import Plan
    from derivbench.workflow.runner import is_current

    config = from_files(options.configfile)
    plan = Plan(
        config.model_copy(update={"run": config.run.model_copy(update={"equal_terms": False})})
    )

    def obtainable(kind: str, name: str) -> str:
        location = plan.location(kind, name)
        if isinstance(location, str):
            return "" if os.path.exists(location) else f"missing: {location}"
        return "" if os.path.exists(plan.source(kind, name)[0]) else "to be downloaded"

    def space(name: str) -> str:
        ready = is_current(plan, name, plan.table(name, 1))
        return "ready" if ready else obtainable("spaces", name) or "to be prepared"

    sections = {
        "spaces": {n: f"{spec.language}  {space(n)}" for n, spec in config.spaces.items()},
        "datasets": {
            n: f"{s.language}  {obtainable('datasets', n) or 'ready'}"
            for n, s in config.datasets.items()
        },
        "methods": {name: method.summary for name, method in plan.registry.methods.items()}
        | dict.fromkeys(config.predicted, "Predicted elsewhere."),
        "scalings": Scalings().summaries,
    }
    for title, entries in sections.items():
        print(f"{title.capitalize()} (selected: {', '.join(getattr(config.run, title))})")
        width = max(map(len, entries))
        print("".join(f"  {name:<{width}}  {text}\n" for name, text in entries.items()))
