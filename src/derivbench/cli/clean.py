"""`derivbench clean`."""

import argparse
from pathlib import Path
from typing import Any


def add_to(commands: Any) -> None:
    parser = commands.add_parser("clean", help="remove from work/ what no configuration uses")
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("--configfile", action="append", type=Path, default=[], metavar="FILE")
    add("--cache", action="store_true", help="also unused downloads, and what evaluate keeps")
    add("-n", "--dry-run", action="store_true", help="only say what would go")


def run(options: argparse.Namespace) -> None:
    from derivbench.config.project import from_files
    from derivbench.io import home, store
    from derivbench.pipeline import usage
    from derivbench.pipeline.plan.project import Plan

    plan = Plan(from_files(options.configfile))
    usage.note(plan, options.configfile)
    folders = usage.unused(plan.work, usage.stage_folders(plan.work))
    if options.cache:
        root = home.cache_root()
        folders += usage.unused(root, [root / "downloads", *usage.stage_folders(root / "work")])
    size = 0
    for folder in folders:
        size += sum(file.lstat().st_size for file in folder.rglob("*"))
        print(folder)
        if not options.dry_run:
            store.remove(folder)
    verb = "Would remove" if options.dry_run else "Removed"
    print(f"{verb} {len(folders):,} folders, {size / 1e6:,.0f} MB. Trained vectors always stay.")
