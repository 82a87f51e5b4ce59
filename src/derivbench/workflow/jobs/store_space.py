"""Store a space in the form that jobs memory-map."""

from pathlib import Path
from typing import Any

from derivbench.config.spaces import VectorSettings
from derivbench.io import cache
from derivbench.spaces.reading import store_file


def run(
    source: list[Path],
    lists: list[Path],
    space: Path,
    reading: dict[str, Any],
    recipe: str,
    download: dict[str, Any] | None,
    threads: int,
) -> None:
    path = cache.resolve(source, download)
    store_file(
        path, space, VectorSettings.parse(reading), threads, space.name if path.is_dir() else None
    )
    (space / "recipe.txt").write_text(recipe)  # tells `predict` whether the space is current
