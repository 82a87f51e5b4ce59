"""The SHA-256 of files and folders, which is all that they are known by."""

import contextlib
import os
import time
from pathlib import Path

from derivbench.config.errors import InputError
from derivbench.io import atomic, fingerprint, home

SMALL_BYTES = 1 << 22
SETTLED_SECONDS = 2  # the coarsest clock of a file system


def of_file(path: Path) -> str:
    """A large file is read again only once the system has seen it change.

    The inode's change time, unlike the file's date, cannot be set back by any program.
    """
    status = path.stat()
    if status.st_size <= SMALL_BYTES:
        return fingerprint.of_file(path)
    state = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} "
    note = home.cache_root() / "checksums" / fingerprint.of_text(os.path.realpath(path))
    with contextlib.suppress(OSError):
        noted = note.read_text()
        if noted.startswith(state):
            return noted.removeprefix(state)
    settled = time.time() - status.st_ctime > SETTLED_SECONDS
    digest = fingerprint.of_file(path)
    if settled:
        with contextlib.suppress(OSError):  # a full or read-only cache only costs time
            atomic.write_text(note, state + digest)
    return digest


def by_name(path: Path) -> dict[str, str]:
    """The checksum of a file, or of each file in a folder, by its name there."""
    if path.is_file():
        return {path.name: of_file(path)}
    if not path.is_dir():
        raise InputError(f"{path}: no such file")
    return {file.relative_to(path).as_posix(): of_file(file) for file in files_in(path)}


def of_path(path: Path) -> str:
    """One checksum for a file or a folder. Its own name plays no part."""
    found = by_name(path)
    return found[path.name] if path.is_file() else combined(found)


def combined(checksums: dict[str, str]) -> str:
    """The checksum of a folder with these files."""
    return fingerprint.of_text(sorted(checksums.items()))


def files_in(folder: Path) -> list[Path]:
    """At any depth and through links, without hidden files and Python's bytecode."""
    files, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith((".", "__pycache__"))
            and os.path.realpath(os.path.join(parent, name)) not in visited
        )
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(file for file in files if file.is_file())
