"""Score every combination of BestAdd's k and the scaling's k."""

from pathlib import Path
from typing import Any

import pandas as pd

from derivbench.results import scores
from derivbench.results.run import Run
from derivbench.results.tabulate import Files, outcomes_of, write_tsv


def run(
    spaces: list[Path],
    pairs: list[Path],
    ranks: list[Path],
    table: Path,
    description: dict[str, Any],
    threads: int,
) -> None:
    outcomes = outcomes_of(Run.model_validate(description), Files.dealt(spaces, pairs, ranks))
    write_tsv(pd.concat(map(scores.overall, outcomes)), table)
