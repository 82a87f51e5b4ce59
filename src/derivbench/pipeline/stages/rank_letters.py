from pathlib import Path

from derivbench.pipeline.extensions import Extensions
from derivbench.pipeline.inputs import InMemory
from derivbench.pipeline.stage import stage


@stage()
def rank_letters(
    space: Path,
    pairs: Path,
    code: list[Path],
    functions: Path | InMemory | None,
    methods: list[str],
    modules: list[str],
    seed: int,
    out: Path,
    threads: int,
) -> None:
    """Rank the answers again, with vectors that are made from the words' letters alone."""
    import pyarrow.parquet as pq

    from derivbench.evaluation import letters, training
    from derivbench.spaces.space import Space

    known = Extensions(modules, functions.value if isinstance(functions, InMemory) else ())
    items = training.items_of(pq.ParquetFile(pairs / "pairs.parquet").read())
    chosen = [known.methods[name] for name in methods]
    pq.write_table(letters.ranks(Space(space), items, chosen, seed, threads), out / "ranks.parquet")
