"""Sorting the flat lists of folders that a rule passes back into experiments."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from derivbench.results.outcome import Files


def files_by_experiment(spaces: list[Path], pairs: list[Path], ranks: list[Path]) -> list["Files"]:
    """The lists are in the order of the experiments, and each has equally many ranks."""
    from derivbench.results.outcome import Files

    each = len(ranks) // len(pairs)
    files = []
    for number, (space, filtered) in enumerate(zip(spaces, pairs, strict=True)):
        its_ranks = ranks[number * each : (number + 1) * each]
        rank_files = [folder / "ranks.parquet" for folder in its_ranks]
        files.append(Files(space, filtered / "pairs.parquet", rank_files))
    return files
