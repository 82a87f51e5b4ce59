from pathlib import Path

from derivbench.config.spelling import Spelling
from derivbench.pipeline.stage import stage


@stage(unkeyed=["download"])
def spell_folds(
    space: Path,
    pairs: Path,
    proposers: list[Path],
    download: Path | None,
    model_folder: Path | None,
    model: str,
    spelling: Spelling,
    seed: int,
    out: Path,
    threads: int,
) -> None:
    """Run one spelling model on every fold. It may choose among the words of the `proposers`."""
    import pyarrow.parquet as pq

    from derivbench.evaluation import records
    from derivbench.evaluation.spelling import ranked
    from derivbench.spaces.space import Space
    from derivbench.spelling.contract import Context, Lexicon

    context = Context(Lexicon(Space(space)), spelling, seed, threads)
    proposals = [folder / "ranks.parquet" for folder in proposers]
    listed = pq.read_table(pairs / "pairs.parquet")
    records.write(ranked(model, listed, proposals, context), out / "ranks.parquet")
