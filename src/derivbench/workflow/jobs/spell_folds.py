"""Run one spelling model on every fold."""

from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from derivbench.config.spelling import Spelling
from derivbench.evaluation import records
from derivbench.evaluation import spelling as track
from derivbench.spaces.space import Space
from derivbench.spelling.contract import Context, Lexicon


def run(
    space: Path,
    pairs: Path,
    others: list[Path],
    receipt: list[Path],
    ranks: Path,
    model: str,
    spelling: dict[str, Any],
    seed: int,
    threads: int,
) -> None:
    context = Context(Lexicon(Space(space)), Spelling.parse(spelling), seed, threads)
    records.write(track.ranked(model, pq.read_table(pairs), others, context), ranks)
