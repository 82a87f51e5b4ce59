"""Taking trained vectors from the results folder, so that they are not trained again."""

import re
import shutil
from pathlib import Path
from typing import Any

from derivbench.config.errors import InputError
from derivbench.io import checksums, progress
from derivbench.pipeline import format1, publishing

DEFAULT_DIMENSIONS = 300  # of format 1


def places(space: str, ending: str) -> dict[str, str]:
    """Where the files of a trained folder are published."""
    return {f"vectors{ending}": f"vectors/{space}{ending}", "counts.tsv": f"vectors/{space}.counts"}


def recover(
    published: Path, key: str, settings: dict[str, Any], text: Path | None, out: Path
) -> bool:
    """Copy the published vectors to `out` if they are those that `key` stands for."""
    if not published.is_file():
        return False
    results, space = published.parents[1], published.stem
    entry = publishing.listed(results).get(f"vectors/{space}")
    if entry is None:
        return _adopt(published, settings, text, out / f"vectors{published.suffix}")
    sources = {
        name: results / place
        for name, place in places(space, published.suffix).items()
        if (results / place).is_file()
        and checksums.of_file(results / place) in entry["files"].get(place, [])
    }
    if entry["key"] != key or published not in sources.values():
        _keep_last_copy(sources, out.with_name(str(entry["key"])))
        return False
    for name, source in sources.items():
        shutil.copyfile(source, out / name)
    return True


def _keep_last_copy(sources: dict[str, Path], folder: Path) -> None:
    """New vectors are about to replace these, whose own folder may have been deleted."""
    for name, source in sources.items():
        if not (folder / name).exists():
            folder.mkdir(exist_ok=True)
            shutil.copyfile(source, folder / name)


def _adopt(published: Path, settings: dict[str, Any], text: Path | None, target: Path) -> bool:
    """Vectors from before we kept a list count as current, unless their records say otherwise."""
    recorded = format1.fits(published, settings, text)
    if recorded is not False and _has_shape(published, settings):
        shutil.copyfile(published, target)
        if recorded is None:
            progress.say(f"Keeping {published} as trained; to train anew, move it away first")
        return True
    if recorded is None:
        raise InputError(
            f"{published} would be overwritten, but these settings did not make it; move it away"
        )
    return False


def _has_shape(vectors: Path, settings: dict[str, Any]) -> bool:
    if vectors.suffix == ".parquet":
        return format1.parquet_columns(vectors) == ["word", "vector"]
    with open(vectors, "rb") as file:
        header = re.fullmatch(rb"\d+ (\d+)\n", file.readline(40))
    return header is not None and int(header[1]) == settings.get("dimensions", DEFAULT_DIMENSIONS)
