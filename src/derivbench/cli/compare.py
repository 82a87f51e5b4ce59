"""`derivbench compare`."""

import argparse
from pathlib import Path
from typing import Any

from derivbench.config.errors import InputError


def add_to(commands: Any) -> None:
    parser = commands.add_parser("compare", help="test the differences between two runs")
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("first", metavar="RUN", help="a folder of results, before your change")
    add("second", metavar="RUN", help="another, after it")
    add("--headline", metavar="METRIC", help="such as recall@1 or mrr; default: the first run's")
    add("--out", type=Path, metavar="FILE", help="also write the table to this new TSV file")


def run(options: argparse.Namespace) -> None:
    from derivbench.results import markup
    from derivbench.results.compare import compare

    if options.out and options.out.exists():
        raise InputError(f"{options.out} exists already; delete it, or choose another name")
    comparison = compare(options.first, options.second, options.headline)
    print(comparison, end="")
    if options.out:
        options.out.write_text(markup.tsv(comparison.table), encoding="utf-8")
