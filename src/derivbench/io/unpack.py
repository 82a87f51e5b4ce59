"""Reading a file that may be compressed, or the files of an archive, as bounded streams.

The content says how a file is packed, since downloads lose their suffix and browsers unpack them.
No name from an archive becomes a path, so no archive can write anywhere.
"""

import io
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from xopen import xopen

from derivbench.config.errors import InputError, unknown
from derivbench.io import progress

_DOCUMENT_PARTS = {"[Content_Types].xml", "mimetype"}  # xlsx and ods files are zip archives too
_MOST_LAYERS = 3
Member = tuple[str, io.BufferedReader]


@contextmanager
def opened(path: Path, member: str | None, limit: int) -> Iterator[io.BufferedReader]:
    """The unpacked bytes of a file, or of one member of an archive."""
    with Packed(path, limit).open(member) as stream:
        yield stream


def members(path: Path, limit: int) -> Iterator[Member]:
    """Each file of an archive in turn; a file that is no archive is its only member."""
    return Packed(path, limit).members()


class Packed:
    """A file on disk. `limit` bounds the bytes of each stream, and those of a whole archive."""

    def __init__(self, path: Path, limit: int) -> None:
        if not path.is_file():
            raise InputError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}")
        self.path = path
        self._limit = limit

    @cached_property
    def names(self) -> list[str] | None:
        """The files of an archive, without hidden ones; None if it is no archive."""
        with ExitStack() as stack:
            entries = self._entries(stack)
            if isinstance(entries, io.BufferedReader):
                return None
            return [name for name, _ in entries]

    def matching(self, member: str | None) -> list[str]:
        names = self.names or []
        found = [name for name in names if member is None or matches(name, member)]
        if member is not None and not found:
            raise InputError(f"{self.path}: {unknown('member', member, names)}")
        return [member] if member in found else found

    def choose(self, member: str | None) -> str:
        found = self.matching(member)
        if not found:
            raise InputError(f"{self.path}: the archive is empty")
        if len(found) > 1:
            raise InputError(
                f"{self.path}: holds {len(found):,} files; set `member` to one: "
                f"{', '.join(found[:9])}"
            )
        return found[0]

    @contextmanager
    def open(self, member: str | None) -> Iterator[io.BufferedReader]:
        wanted = None if self.names is None else {self.choose(member)}
        with closing(self.members(wanted)) as found:  # type: ignore[type-var]
            try:
                yield next(found)[1]
            except EOFError as error:  # from a reader that expected more
                raise _damaged(self.path, error) from None

    def members(self, wanted: set[str] | None = None) -> Iterator[Member]:
        """A member's stream must be read before the next one is asked for."""
        with ExitStack() as stack:
            entries = self._entries(stack)
            if isinstance(entries, io.BufferedReader):
                yield self.path.name, entries
                return
            for name, open_member in entries:
                if wanted is None or name in wanted:
                    with _reporting_damage(self.path):
                        stream = self._decompressed(open_member())
                    yield name, stream

    def _entries(self, stack: ExitStack) -> io.BufferedReader | Iterator[tuple[str, Callable]]:
        """An archive's names, each with a function that opens it; or else the file's content."""
        file = stack.enter_context(open(self.path, "rb", buffering=0))  # noqa: SIM115
        advance = stack.enter_context(progress.meter(self.path.name, self.path.stat().st_size, "B"))
        counted = io.BufferedReader(_Counted(file, advance), 1 << 16)
        if counted.peek().startswith((b"PK\x03\x04", b"PK\x05\x06")):
            with _reporting_damage(self.path, "zip or xlsx file"):
                archive = stack.enter_context(zipfile.ZipFile(counted))
            if _DOCUMENT_PARTS.isdisjoint(archive.namelist()):
                return self._zip_entries(archive)
            counted.seek(0)
        self._check_size(self.path.stat().st_size)
        with _reporting_damage(self.path):
            stream = self._decompressed(counted)
        is_tar = stream.peek()[257:265] in (b"ustar\x0000", b"ustar  \x00")
        return self._tar_entries(stream) if is_tar or self._is_old_tar(stream) else stream

    def _is_old_tar(self, stream: io.BufferedReader) -> bool:
        named_so = ".tar" in self.path.suffixes or self.path.suffix == ".tgz"
        return named_so and b"\0" in stream.peek()[:100]

    def _zip_entries(self, archive: zipfile.ZipFile) -> Iterator[tuple[str, Callable]]:
        total = 0

        def open_entry(entry: zipfile.ZipInfo) -> Any:
            nonlocal total
            if entry.flag_bits & 1 or entry.compress_type == 9:
                raise InputError(
                    f"{self.path}: encrypted or packed with Deflate64; unpack it first"
                )
            total += entry.file_size
            self._check_size(total)
            return archive.open(entry)

        for entry in archive.infolist():
            if not entry.filename.endswith("/") and not is_hidden(entry.filename):
                yield entry.filename, lambda entry=entry: open_entry(entry)

    def _tar_entries(self, stream: io.BufferedReader) -> Iterator[tuple[str, Callable]]:
        with (
            _reporting_damage(self.path),
            tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive,
        ):
            for entry in archive:
                if entry.isfile() and not is_hidden(entry.name):
                    yield entry.name, lambda entry=entry: archive.extractfile(entry)

    def _decompressed(self, stream: Any) -> io.BufferedReader:
        """Some servers compress a file that is compressed already."""
        for _ in range(_MOST_LAYERS + 1):
            bounded = io.BufferedReader(_Bounded(stream, self.path, self._check_size), 1 << 16)
            stream = xopen(bounded, "rb", threads=0)
            if stream is bounded:
                return bounded
        raise InputError(f"{self.path}: compressed over {_MOST_LAYERS} times; unpack it first")

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise InputError(f"{self.path}: unpacks to over the limit of {self._limit >> 20:,} MiB")


def matches(name: str, member: str) -> bool:
    """Whether `member` is a file's path, its last part, a folder above it, or a glob for it."""
    path = PurePosixPath(name)
    inside = f"/{member.strip('/')}/" in f"/{path.parent}/"
    return member in (name, path.name) or inside or fnmatchcase(name, member)


def is_hidden(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return any(part == "__MACOSX" or (part.startswith(".") and part != "..") for part in parts)


def _damaged(path: Path, error: Exception, kind: str = "file") -> InputError:
    return InputError(f"{path}: the {kind} is damaged or cut off ({error}); get it again")


@contextmanager
def _reporting_damage(path: Path, kind: str = "file") -> Iterator[None]:
    """Each library has its own errors for bad data. Only a failing disk is not the data's fault."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno not in (None, 22):  # 22: a seek gone wrong
            raise
        raise _damaged(path, error, kind) from None


class _Counted(io.RawIOBase):
    """The file on disk, which moves the progress bar as it is read."""

    def __init__(self, file: io.FileIO, advance: Callable[[float], None]) -> None:
        self._file = file
        self._advance = advance

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto(buffer) or 0
        self._advance(count)
        return count


class _Bounded(io.RawIOBase):
    def __init__(self, stream: Any, path: Path, check_size: Callable[[int], None]) -> None:
        self._stream = stream
        self._path = path
        self._check_size = check_size
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _reporting_damage(self._path):
            count: int = self._stream.readinto(buffer)
        self._size += count
        self._check_size(self._size)
        return count
