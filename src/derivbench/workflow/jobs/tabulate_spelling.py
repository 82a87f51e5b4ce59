"""Write the spelling track's tables."""

from pathlib import Path
from typing import Any

from derivbench.results import spelling as tables
from derivbench.results.run import Run
from derivbench.results.tabulate import Files


def run(
    spaces: list[Path],
    pairs: list[Path],
    ranks: list[Path],
    predictions: Path,
    description: dict[str, Any],
    threads: int,
) -> None:
    tables.write(
        Run.model_validate(description), Files.dealt(spaces, pairs, ranks), predictions.parent
    )
