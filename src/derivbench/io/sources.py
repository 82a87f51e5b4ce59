"""Getting named files from each kind of source."""

import asyncio
import glob
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from derivbench.config.locations import Source
from derivbench.io import fingerprint
from derivbench.io.http import UnavailableError, download


def deliver(source: Source, names: list[str], folder: Path) -> Iterator[Path]:
    """Put the files into `folder` one by one, so that the caller can stop at a wrong one."""
    package = _unpack_conda(source, folder) if source.conda else None
    for name in names:
        inner = f"{source.folder}/{name}".lstrip("/")
        if package:
            found = [path for path in package.rglob(glob.escape(inner)) if not path.is_symlink()]
            if len(found) != 1:
                raise UnavailableError(f"the package holds {len(found)} files named {inner}")
            found[0].rename(folder / name)
        elif source.path:
            local = Path(source.path).expanduser()
            local = local / inner if local.is_dir() else local
            if not local.is_file():
                raise UnavailableError("no such file")
            shutil.copyfile(local, folder / name)
        elif source.url:
            whole = source.url + quote(inner) if source.url.endswith("/") else source.url
            download(whole, folder / name)
        else:
            hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
            revision = quote(source.version or "main", safe="")
            download(f"{hub}/{source.huggingface}/resolve/{revision}/{quote(inner)}", folder / name)
        yield folder / name


def _unpack_conda(source: Source, folder: Path) -> Path:
    from rattler import Gateway, Subdir
    from rattler.package_streaming import extract

    wanted = f"{source.conda} =={source.version}" if source.version else str(source.conda)
    query = Gateway(cache_dir=folder / ".index").query(
        ["conda-forge"], ["noarch", Subdir.current()], [wanted], recursive=False
    )
    try:
        records = [record for found in asyncio.run(query) for record in found]
    except Exception as error:  # rattler's errors share no narrower base
        raise UnavailableError(f"no answer ({type(error).__name__})") from None
    if not records:
        raise UnavailableError("no such package or version")
    record = max(records, key=lambda record: (record.version, record.build_number))
    archive = folder / Path(record.file_name).name
    download(record.url, archive)
    if record.sha256 and fingerprint.of_file(archive) != record.sha256.hex():
        raise UnavailableError("the package does not match its published SHA-256")
    extract(archive, folder / ".package")
    return folder / ".package"
