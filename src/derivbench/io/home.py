"""Where the cache lies."""

import os
import stat
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from derivbench.config.errors import InputError


def cache_root() -> Path:
    """`DERIVBENCH_CACHE`, else the user's cache folder."""
    chosen = os.environ.get("DERIVBENCH_CACHE")
    return Path(chosen).expanduser() if chosen else writable(user_cache_path("derivbench"))


def writable(folder: Path) -> Path:
    """The folder, or a private temporary one of its name where the home folder is read-only."""
    if _can_write(folder):
        return folder
    try:
        return private_temporary("derivbench") / folder.name
    except PermissionError:
        raise InputError(
            f"{folder} is read-only; set DERIVBENCH_CACHE to a folder of yours"
        ) from None


def private_temporary(name: str) -> Path:
    """A folder that outlasts the process, and in which no one else can have put anything."""
    folder = Path(tempfile.gettempdir(), f"{name}-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or not stat.S_ISDIR(status.st_mode) or status.st_mode & 0o022:
        raise PermissionError(f"{folder} is not private")
    return folder


def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)
