from pathlib import Path

from derivbench.pipeline.extensions import Extensions
from derivbench.pipeline.inputs import InMemory
from derivbench.pipeline.stage import stage


@stage()
def rank_answers(
    space: Path,
    pairs: Path,
    neighbors: Path | None,
    predicted: Path | InMemory | None,
    code: list[Path],
    functions: Path | InMemory | None,
    methods: list[str],
    scalings: list[str],
    modules: list[str],
    seed: int,
    training_pairs: int | None,
    out: Path,
    threads: int,
) -> None:
    """Train some methods on each fold, and rank the answers under each scaling.

    `code` are the files behind the user's `modules`. With `predicted`, nothing is trained.
    """
    import pyarrow.parquet as pq

    from derivbench.evaluation import external, records, training
    from derivbench.methods.contract import Vectors
    from derivbench.search.searcher import Searcher
    from derivbench.search.shards import read_table
    from derivbench.spaces.space import Space

    known = Extensions(modules, functions.value if isinstance(functions, InMemory) else ())
    chosen_methods = [] if predicted else [known.methods[name] for name in methods]
    chosen_scalings = [known.scalings[name] for name in scalings]
    stored = Space(space)
    listed = pq.ParquetFile(pairs / "pairs.parquet").read()
    items = training.items_of(listed)
    table = read_table(neighbors / "table.npy") if neighbors else None
    depth = max((method.neighbors for method in chosen_methods), default=0)
    vectors = Vectors(stored.geometry, table.first(depth) if table and depth else None, threads)
    if predicted:
        source = predicted.value if isinstance(predicted, InMemory) else predicted
        folds = external.tasks(methods[0], source, listed, items, vectors)
    else:
        folds = training.train(vectors, items, chosen_methods, seed, threads, training_pairs)
    searcher = Searcher(stored.geometry, table, chosen_scalings, threads)
    skips = {method.name: dict(method.skip) for method in chosen_methods}
    ranks = records.ranked(stored, searcher, listed, items, folds, skips)
    records.write(ranks, out / "ranks.parquet")
