"""Train a batch of methods on every fold, and store their predictions."""

from pathlib import Path

import pyarrow.parquet as pq

from derivbench.evaluation import external, training
from derivbench.methods.contract import Vectors
from derivbench.methods.registry import Registry
from derivbench.search import shards
from derivbench.spaces.space import Space


def run(
    space: Path,
    pairs: Path,
    table: list[Path],
    predicted: list[Path],
    tasks: Path,
    methods: list[str],
    modules: list[str],
    depth: int,
    with_training: bool,
    seed: int,
    threads: int,
) -> None:
    vectors = Vectors(Space(space).geometry, shards.read_table(table[0], depth) if table else None)
    listed = pq.ParquetFile(pairs).read()
    items = training.items_of(listed)
    if predicted:
        folds = external.tasks(methods[0], predicted[0], listed, items, vectors)
    else:
        registry = Registry(modules)
        chosen = [registry[name] for name in methods]
        folds = training.train(vectors, items, chosen, seed, threads, with_training)
    training.save(folds, vectors, tasks)
