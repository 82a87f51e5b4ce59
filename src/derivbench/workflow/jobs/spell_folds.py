"""Run one spelling model on every fold."""

from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from derivbench.evaluation import records
from derivbench.spaces.space import Space
from derivbench.spelling import track
from derivbench.spelling.contract import Context, Lexicon
from derivbench.spelling.spec import Spelling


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
