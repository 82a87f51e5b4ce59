"""Aggregate the ranks into the predictions file and the tables."""

from pathlib import Path
from typing import Any

from derivbench.results.run import Run
from derivbench.results.tabulate import Files, tabulate


def run(
    spaces: list[Path],
    pairs: list[Path],
    ranks: list[Path],
    hubness: list[Path],
    described: Path,
    description: dict[str, Any],
    threads: int,
) -> None:
    measured = {file.stem: file for file in hubness}
    files = Files.dealt(spaces, pairs, ranks)
    tabulate(Run.model_validate(description), files, measured, described.parent, threads)
