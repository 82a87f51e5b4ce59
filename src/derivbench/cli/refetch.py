"""`derivbench refetch`."""

import argparse
from pathlib import Path
from typing import Any

from derivbench.config.errors import InputError, unknown


def add_to(commands: Any) -> None:
    parser = commands.add_parser("refetch", help="download again a file that has no checksum")
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("names", nargs="+", metavar="NAME", help="a space, a dataset or an address")
    add("--configfile", action="append", type=Path, default=[], metavar="FILE")


def run(options: argparse.Namespace) -> None:
    from derivbench.config.locations import Download, is_url
    from derivbench.config.project import from_files
    from derivbench.io import cache
    from derivbench.pipeline.plan import evaluation, spaces
    from derivbench.pipeline.plan.project import Plan
    from derivbench.pipeline.plan.sources import Fetch
    from derivbench.pipeline.step import Step

    def downloads(name: str) -> list[Download]:
        if is_url(name):
            return [Download.parse({"url": name})]
        plan = Plan(from_files(options.configfile))
        entries = [spaces.vectors(plan, name)] if name in plan.config.spaces else []
        entries += [evaluation.pair_list(plan, name)] if name in plan.config.datasets else []
        if not entries:
            raise unknown("space or dataset", name, [*plan.config.spaces, *plan.config.datasets])
        steps = [one for entry in entries if isinstance(entry, Step) for one in entry.upstream()]
        return [step.location for step in steps if isinstance(step, Fetch)]

    for name in options.names:
        found = downloads(name)
        if not found:
            raise InputError(f"{name} is not downloaded; a run notices when a local file changes")
        for location in found:
            cache.fetch(location, again=True)
    print("The next run redoes whatever depends on a file that has changed.")
