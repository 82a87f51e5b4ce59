from pathlib import Path

from derivbench.config.datasets import FoldSettings, PairSettings
from derivbench.pipeline.inputs import InMemory
from derivbench.pipeline.stage import stage


@stage()
def filter_dataset(
    pairs: Path | InMemory,
    space: Path,
    reading: PairSettings,
    folds: FoldSettings,
    label: str,
    out: Path,
) -> None:
    """Match a pair list to a space, and assign its folds."""
    from derivbench.datasets.files import export_folds, write_filtered
    from derivbench.datasets.reading import read_pairs
    from derivbench.spaces.space import Space

    listed = read_pairs(pairs.value if isinstance(pairs, InMemory) else pairs, reading)
    write_filtered(listed, Space(space), reading, folds, label, out / "pairs.parquet")
    export_folds(out / "pairs.parquet", out / "folds.parquet")
