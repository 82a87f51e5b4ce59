"""Where the cache lies."""

import os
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
    private = Path(tempfile.gettempdir(), f"derivbench-{os.getuid()}")
    private.mkdir(mode=0o700, exist_ok=True)
    if private.lstat().st_uid != os.getuid():
        raise InputError(f"{folder} is read-only; set DERIVBENCH_CACHE to a folder of yours")
    return private / folder.name


def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)
