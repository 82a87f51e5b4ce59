"""`derivbench list`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from derivbench.pipeline.inputs import Input


def add_to(commands: Any) -> None:
    parser = commands.add_parser("list", help="the spaces, datasets, methods and scalings")
    parser.set_defaults(run=run)
    parser.add_argument("--configfile", action="append", type=Path, default=[], metavar="FILE")


def run(options: argparse.Namespace) -> None:
    from derivbench.config.project import from_files
    from derivbench.pipeline.plan import evaluation, parts, spaces
    from derivbench.pipeline.plan.project import Plan

    config = from_files(options.configfile)
    plan = Plan(config)

    def space(name: str) -> str:
        stored = spaces.stored(plan, name)
        ready = parts.known_key(stored) and stored.is_done()
        return "ready" if ready else _lacking(stored) or "to be prepared"

    def dataset(name: str) -> str:
        return _lacking(evaluation.pair_list(plan, name)) or "ready"

    methods = {name: method.summary for name, method in plan.methods.methods.items()}
    sections = {
        "spaces": {n: f"{spec.language}  {space(n)}" for n, spec in config.spaces.items()},
        "datasets": {n: f"{spec.language}  {dataset(n)}" for n, spec in config.datasets.items()},
        "methods": methods | dict.fromkeys(config.predicted, "Predicted elsewhere."),
        "scalings": plan.scalings.summaries,
    }
    for title, entries in sections.items():
        print(f"{title.capitalize()} (selected: {', '.join(getattr(config.run, title))})")
        width = max(map(len, entries))
        print("".join(f"  {name:<{width}}  {text}\n" for name, text in entries.items()))


def _lacking(wanted: "Input") -> str:
    from derivbench.io import cache, store
    from derivbench.pipeline.inputs import File
    from derivbench.pipeline.plan.sources import Fetch
    from derivbench.pipeline.step import Step

    for given in wanted.upstream() if isinstance(wanted, Step) else [wanted]:
        if isinstance(given, File) and not given.path.exists():
            return f"missing: {given.path}"
        if isinstance(given, Fetch) and not store.record(cache.folder_of(given.location)):
            return "to be downloaded"
    return ""
