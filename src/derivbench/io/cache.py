"""The download cache, which several projects and simultaneous runs may share."""

import os
import shutil
import tempfile
from pathlib import Path

from derivbench.config.errors import InputError
from derivbench.config.locations import Download
from derivbench.io import checksums, fingerprint, home, progress, store


def fetch(wanted: str | Download, again: bool = False) -> Path:
    """The local file, or the folder of several. What the cache holds is verified on each use.

    With `again`, the cached copy is replaced once a new one has arrived.
    """
    if isinstance(wanted, str):
        return Path(wanted)
    folder = folder_of(wanted)
    damaged = folder if folder.exists() and not again else None

    def fill(draft: Path) -> None:
        (draft / "files").mkdir()
        _fill(draft / "files", wanted, damaged)

    store.make(folder, fill, again=again)
    files = list((folder / "files").iterdir())
    return files[0] if len(files) == 1 else folder / "files"


def folder_of(wanted: Download) -> Path:
    """Pinned files are known by their checksums, and local ones by their content.

    Only a remote file without a checksum is known by its address.
    """
    identity: list[object] = [sorted(wanted.files.items())]
    if not wanted.files or not all(wanted.files.values()):
        identity.append(wanted.model_dump_json(exclude_defaults=True))
        identity += [checksums.of_path(file) for file in _local_files(wanted)]
    return home.cache_root() / "downloads" / fingerprint.of_text(*identity)


def _local_files(wanted: Download) -> list[Path]:
    files = []
    for source in wanted.sources:
        if source.path:
            place = Path(source.path).expanduser()
            inside = [place / source.folder / name for name in wanted.files]
            inside = inside or sorted((place / source.folder).rglob("*"))
            files += inside if place.is_dir() else [place]
    return [file for file in files if file.is_file()]


def _fill(draft: Path, wanted: Download, damaged: Path | None) -> None:
    from derivbench.io.http import UnavailableError
    from derivbench.io.sources import deliver

    missing = {name: sha for name, sha in wanted.files.items() if not _mirrored(draft / name, sha)}
    if wanted.files and not missing:
        return
    names = ", ".join(missing) or "the files"
    failures = []
    for source in wanted.sources:
        progress.say(f"Fetching {names} from {source}")
        with tempfile.TemporaryDirectory(dir=draft.parent) as side:
            delivered = []
            try:
                for file in deliver(source, missing, Path(side)):
                    sha256 = missing.get(file.name)
                    if sha256 and fingerprint.of_file(file) != sha256.lower():
                        raise UnavailableError(f"{file.name} has the wrong SHA-256")
                    delivered.append(file)
            except UnavailableError as error:
                failures.append(f"{source}: {error}")
                progress.log(f"  {error}")
                continue
            for file in delivered:
                file.rename(draft / file.name)
            return
    cause = f"the cached copy in {damaged} is damaged, and " if damaged else ""
    raise InputError(
        f"{cause}no source delivered {names} ({'; '.join(failures)}). Run again, or point "
        "DERIVBENCH_MIRROR to a folder with the pinned files"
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
