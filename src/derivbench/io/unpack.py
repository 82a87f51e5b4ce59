"""Reading a file that may be compressed, or one member of an archive, as a bounded stream."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Any

from derivbench.config.errors import InputError, unknown
from derivbench.io import progress

_CODECS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".tgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in (*_CODECS, ".zip", ".tar")


@contextmanager
def opened(path: Path, member: str | None, limit: int) -> Iterator[io.BufferedReader]:
    """Yield the unpacked bytes. Nothing is extracted, so no archive can write anywhere."""
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}")
    with ExitStack() as stack:
        file = stack.enter_context(open(path, "rb", buffering=0))
        advance = stack.enter_context(progress.meter(path.name, path.stat().st_size, "B"))
        try:
            stream, claimed = _unpacked(path, file, member, stack)
            bounded = _Bounded(path, stream, file, limit, advance)
            bounded.check(claimed)
            yield io.BufferedReader(bounded, 1 << 16)
        except _DAMAGE as error:
            raise InputError(f"{path}: damaged or cut off ({error}); get it again") from None


def _unpacked(path: Path, file: IO[bytes], member: str | None, stack: ExitStack) -> tuple[Any, int]:
    suffixes = [suffix.lower() for suffix in path.suffixes[-2:]] or [""]
    if suffixes[-1] in (".zip", ".npz"):
        archive = stack.enter_context(zipfile.ZipFile(file))
        entries = {i.filename: i for i in archive.infolist() if not i.is_dir()}
        entry = entries[_choose(path, list(entries), member)]
        if entry.flag_bits & 1 or entry.compress_type == 9:
            raise InputError(f"{path}: encrypted or packed with Deflate64; unpack it first")
        return stack.enter_context(archive.open(entry)), entry.file_size
    stream = _CODECS[suffixes[-1]](file) if suffixes[-1] in _CODECS else file
    if ".tar" in suffixes or suffixes[-1] == ".tgz":
        tar = stack.enter_context(tarfile.open(path))  # noqa: SIM115
        members = {m.name: m for m in tar if m.isfile()}
        chosen = members[_choose(path, list(members), member)]
        return tar.extractfile(chosen), chosen.size
    return stream, path.stat().st_size


def _choose(path: Path, names: list[str], member: str | None) -> str:
    names = [n for n in names if not n.startswith("__MACOSX/") and not Path(n).name.startswith(".")]
    found = [n for n in names if member in (None, n, Path(n).name) or fnmatchcase(n, member or "")]
    if len(found) == 1:
        return found[0]
    if member and not found:
        raise InputError(f"{path}: {unknown('member', member, names)}")
    raise InputError(
        f"{path}: holds {len(found)} files; set `member` to one: {', '.join(found[:9])}"
    )


class _Bounded(io.RawIOBase):
    def __init__(
        self, path: Path, stream: Any, file: IO[bytes], limit: int, advance: Callable[[float], None]
    ) -> None:
        self._path, self._stream, self._file = path, stream, file
        self._limit, self._advance = limit, advance
        self._unpacked = self._position = 0

    def readable(self) -> bool:
        return True

    def check(self, size: int) -> None:
        if size > self._limit:
            raise InputError(
                f"{self._path}: unpacks to over the limit of {self._limit >> 20:,} MiB"
            )

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._stream.readinto(buffer)
        except OSError as error:
            if error.errno:
                raise
            raise EOFError(error) from None  # how gzip and bz2 report foreign bytes
        self._unpacked += count
        self.check(self._unpacked)
        self._advance(self._file.tell() - self._position)
        self._position = self._file.tell()
        return count
