"""The download cache, which several projects and simultaneous runs may share."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from derivbench.config.errors import InputError
from derivbench.config.locations import Download
from derivbench.io import atomic, fingerprint, progress


def root() -> Path:
    chosen = os.environ.get("DERIVBENCH_CACHE")
    return Path(chosen).expanduser() if chosen else user_cache_path("derivbench")


def fetch(wanted: str | Download) -> Path:
    """The local file, or the folder of several. What the cache holds is verified on each use."""
    if isinstance(wanted, str):
        return Path(wanted)
    pinned = all(wanted.files.values())
    key = fingerprint.of_text(sorted(wanted.files.items()), pinned or wanted.model_dump_json())
    folder = root() / "downloads" / key
    entry(folder, lambda draft: _fill(draft, wanted, folder if folder.exists() else None))
    return folder / next(iter(wanted.files)) if len(wanted.files) == 1 else folder


def resolve(inputs: list[Path], download: dict[str, Any] | None) -> Path:
    """A job's file: its download if it has one, since its input is then only the receipt."""
    return fetch(Download.parse(download)) if download else inputs[0]


def checksums(path: Path) -> dict[str, str]:
    """The SHA-256 of a file, or of each file directly in a folder."""
    files = sorted(p for p in path.iterdir() if p.is_file()) if path.is_dir() else [path]
    return {file.name: fingerprint.of_file(file) for file in files if file.name[0] != "."}


def entry(folder: Path, fill: Callable[[Path], object]) -> Path:
    """A cached folder. If it is absent or damaged, one process fills it while others wait."""
    if not _is_whole(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not _is_whole(folder):
                atomic.sweep(folder)
                with atomic.replacing(folder) as draft:
                    draft.mkdir()
                    fill(draft)
                    (draft / ".sha256.json").write_text(json.dumps(checksums(draft)))
    return folder


def _is_whole(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / ".sha256.json").read_bytes()) == checksums(folder))
    except (OSError, ValueError):
        return False


def _fill(draft: Path, wanted: Download, damaged: Path | None) -> None:
    from derivbench.io.http import UnavailableError
    from derivbench.io.sources import deliver

    missing = [name for name, digest in wanted.files.items() if not _mirrored(draft / name, digest)]
    failures = []
    for source in wanted.sources:
        if not missing:
            break
        progress.say(f"Fetching {', '.join(missing)} from {source}")
        with tempfile.TemporaryDirectory(dir=draft.parent) as side:
            try:
                for file in deliver(source, missing, Path(side)):
                    digest = wanted.files[file.name]
                    if digest and fingerprint.of_file(file) != digest.lower():
                        raise UnavailableError(f"{file.name} has the wrong SHA-256")
            except UnavailableError as error:
                failures.append(f"{source}: {error}")
                progress.say(f"  {error}")
                continue
            for name in missing:
                Path(side, name).rename(draft / name)
            missing = []
    if missing:
        cause = f"the cached copy in {damaged} is damaged, and " if damaged else ""
        raise InputError(
            f"{cause}no source delivered {', '.join(missing)} ({'; '.join(failures)}). Run again, "
            "or point DERIVBENCH_MIRROR to a folder with the pinned files"
        )


def _mirrored(target: Path, digest: str | None) -> bool:
    """Copy a pinned file from anywhere in the mirror. A name alone would prove too little."""
    mirror = os.environ.get("DERIVBENCH_MIRROR")
    if mirror and digest:
        for folder, _, names in os.walk(os.path.expanduser(mirror)):
            file = Path(folder, target.name)
            if target.name in names and fingerprint.of_file(file) == digest.lower():
                shutil.copyfile(file, target)
                return True
    return False
