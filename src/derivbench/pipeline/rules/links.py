"""Keeping dates and the place of the install out of Snakemake's decisions."""

import os
import time
from pathlib import Path

from derivbench import bundle
from derivbench.config.errors import InputError
from derivbench.pipeline.inputs import File

LINKS = Path(".snakemake/derivbench/inputs")


def usable_path(file: File) -> str:
    """The file's path, or that of a link to it, which has a date of its own.

    Snakemake fails a job whose input is dated in the future, and reruns one whose input has moved,
    as our bundled files do with each install.
    """
    if set(str(file.path)) & set("{}"):
        raise InputError(f"Snakemake takes the braces in {file.path} for a wildcard; rename it")
    link = LINKS / file.identity[:20] / file.path.name
    bundled = file.path.is_relative_to(bundle.ROOT / "resources")
    if not bundled and not _is_in_future(file.path):
        return os.path.join(".", file.path) if str(file.path).startswith("-") else str(file.path)
    target = file.path.absolute()
    if not link.is_symlink() or link.readlink() != target:
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(target)
    return str(link)


def correct_record(record: Path, whole: bool, keep: bool) -> None:
    """Snakemake looks only at the record, so that of a damaged folder has to go."""
    if whole:
        if _is_in_future(record):
            record.touch()
    elif keep:
        record.rename(record.with_name("damaged.json"))
    else:
        record.unlink()


def _is_in_future(path: Path) -> bool:
    return max(path.lstat().st_mtime, path.stat().st_mtime) > time.time()
