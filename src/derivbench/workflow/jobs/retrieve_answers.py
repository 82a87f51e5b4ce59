"""Rank the answers for a batch's stored predictions."""

from pathlib import Path

import pyarrow.parquet as pq

from derivbench.evaluation import records, training
from derivbench.io import progress
from derivbench.methods.contract import Vectors
from derivbench.methods.registry import Registry
from derivbench.search import shards
from derivbench.search.scalings import Scalings
from derivbench.search.searcher import Searcher
from derivbench.spaces.space import Space


def run(
    space: Path,
    pairs: Path,
    table: list[Path],
    tasks: Path,
    ranks: Path,
    scalings: list[str],
    modules: list[str],
    depth: int,
    skips: dict[str, dict[str, str]],
    threads: int,
) -> None:
    Registry(modules)  # the stored predictions may refer to their code
    stored, listed = Space(space), pq.ParquetFile(pairs).read()
    whole = shards.read_table(table[0]) if table else None
    vectors = Vectors(stored.geometry, shards.read_table(table[0], depth) if depth else None)
    searcher = Searcher(stored.geometry, whole, [Scalings()[name] for name in scalings], threads)
    items = training.items_of(listed)
    folds = progress.counted(training.load(tasks, vectors), "retrieval", len(items.folds()))
    records.write(records.ranked(stored, searcher, listed, items, folds, skips), ranks)
