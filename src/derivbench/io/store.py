"""Folders that are made once, appear whole or not at all, and notice their own damage.

Each holds a record, `done.json`, with the checksum of each of its files.
"""

import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from derivbench.io import atomic, checksums, progress

RECORD = "done.json"
Record = dict[str, Any]


def record(folder: Path) -> Record | None:
    """The folder's record, or None if the folder is absent or no longer as it was made."""
    try:
        found: Record = json.loads((folder / RECORD).read_bytes())
        whole = all(_is_unchanged(folder / name, **file) for name, file in found["files"].items())
    except (OSError, ValueError, KeyError):
        return None
    return found if whole else None


def _is_unchanged(file: Path, size: int, changed: int, sha256: str) -> bool:
    """No program can set an inode's change time, so an equal one spares reading the file."""
    status = file.stat()
    if status.st_size != size:
        return False
    return status.st_ctime_ns == changed or checksums.of_file(file) == sha256


def make(
    folder: Path,
    fill: Callable[[Path], object],
    about: Record | None = None,
    *,
    irreplaceable: bool = False,
    again: bool = False,
) -> Record:
    """Fill the folder unless it is whole. One process does so while the others wait.

    `about` goes into the record. The files of an `irreplaceable` folder are never deleted.
    """
    found = None if again else record(folder)
    if found:
        return found
    folder.parent.mkdir(parents=True, exist_ok=True)
    with lock(folder):
        found = None if again else record(folder)
        if found:
            return found
        if irreplaceable and checksums.files_in(folder):
            if not any(folder.glob("*.json")):  # Snakemake takes the record of an interrupted job
                return _write_record(folder, about)
            aside = tempfile.mkdtemp(prefix=f"{folder.name}-damaged-", dir=folder.parent)
            folder.rename(aside)
            progress.say(f"{folder} has changed since it was made; it is now in {aside}")
        atomic.sweep(folder)
        with atomic.replacing_folder(folder) as draft:
            fill(draft)
            return _write_record(draft, about)


def remove(folder: Path) -> None:
    """The record goes first, so that a folder that is half gone never passes for whole."""
    with lock(folder):
        (folder / RECORD).unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        atomic.sweep(folder)
        Path(lock(folder).lock_file).unlink(missing_ok=True)


def lock(folder: Path) -> FileLock:
    return FileLock(folder.with_name(f".{folder.name}.lock"))


def _write_record(folder: Path, about: Record | None) -> Record:
    files = {
        file.relative_to(folder).as_posix(): {
            "size": file.stat().st_size,
            "changed": file.stat().st_ctime_ns,
            "sha256": checksums.of_file(file),
        }
        for file in checksums.files_in(folder)
    }
    written = (about or {}) | {"files": files}
    atomic.write_text(folder / RECORD, json.dumps(written, indent=1))
    return written
