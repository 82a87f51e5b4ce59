"""Match a dataset to a space, assign its folds, and export them."""

from pathlib import Path
from typing import Any

from derivbench import bundle
from derivbench.config.datasets import FoldSettings, PairSettings
from derivbench.datasets.files import export_folds, write_filtered
from derivbench.datasets.reading import read_pairs
from derivbench.io import cache
from derivbench.spaces.space import Space


def run(
    source: list[Path],
    space: Path,
    pairs: Path,
    folds: Path,
    name: str,
    listing: dict[str, Any],
    folding: dict[str, Any],
    download: dict[str, Any] | None,
    embedded: str,
    threads: int,
) -> None:
    path = cache.resolve(source or [bundle.ROOT / "resources" / embedded], download)
    settings = PairSettings.parse(listing)
    listed = read_pairs(path, settings)
    write_filtered(listed, path, Space(space), settings, FoldSettings.parse(folding), name, pairs)
    export_folds(pairs, folds)
