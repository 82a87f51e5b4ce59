"""What a reader of vectors gets, and how it registers itself."""

import io
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.config.spaces import VectorSettings
from derivbench.io import text, unpack
from derivbench.spaces import wordlists
from derivbench.spaces.readers.chunk import Chunk


class VectorFile(ExitStack):
    """A file, an archive or a folder, for use in a `with` block."""

    def __init__(self, path: Path, settings: VectorSettings, threads: int) -> None:
        super().__init__()
        self.path = path
        self.settings = settings
        self.threads = threads
        self._packed = None if path.is_dir() else unpack.Packed(path, limits.VECTOR_BYTES)
        # UTF-16 and its like reach `decode` as UTF-8, since the text reader recodes them.
        is_open = settings.encoding and not text.is_wide(settings.encoding)
        self._encoding = None if is_open else "utf-8"

    @cached_property
    def names(self) -> list[str]:
        """The files of an archive that `member` selects; none for anything else."""
        if self._packed is None or self._packed.names is None:
            self.settings.refuse(["member"], self.path, "a file that is no archive")
            return []
        return self._packed.matching(self.settings.member)

    @cached_property
    def stream(self) -> io.BufferedReader:
        """The unpacked content."""
        if self._packed is None:
            raise InputError(f"{self.path}: is a folder, but the format needs a single file")
        return self.enter_context(self._packed.open(self.settings.member))

    @cached_property
    def head(self) -> bytes:
        """The first 64 KiB, to recognise it by. A folder has none, nor have several files."""
        return b"" if self._packed is None or len(self.names) > 1 else self.stream.peek()

    def extracted(self, wanted: Callable[[str], bool]) -> Path:
        """A temporary folder with the wanted members, for a library that takes only paths."""
        assert self._packed
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        names = self._packed.names
        for name, stream in self._packed.members(
            None if names is None else set(filter(wanted, names))
        ):
            with open(folder / PurePosixPath(name).name, "wb") as copy:
                shutil.copyfileobj(stream, copy)
        return folder

    def word_list(self, rows: int | None = None) -> list[str] | None:
        """The words of `words`, one for each row of a matrix."""
        file = self.settings.words
        return wordlists.row_labels(Path(file), self.settings.encoding, rows) if file else None

    def decode(self, words: bytes) -> str:
        """The first words that are not ASCII settle whether the file needs its `encoding`."""
        if self._encoding is None and not words.isascii():
            self._encoding = text.encoding_of(words, self.settings.encoding)
        return words.decode(self._encoding or "ascii", "replace")


Read = Callable[[VectorFile], Iterator[Chunk]]


@dataclass(frozen=True)
class Reader:
    name: str
    read: Read
    recognises: Callable[[VectorFile], bool] | None
    settings: tuple[str, ...]


READERS: dict[str, Reader] = {}
FORMAT_SETTINGS = ("words", "encoding")


def reader(
    name: str,
    recognises: Callable[[VectorFile], bool] | None = None,
    settings: tuple[str, ...] = (),
) -> Callable[[Read], Read]:
    """Register a format. `settings` are those of FORMAT_SETTINGS that apply to it."""

    def register(read: Read) -> Read:
        READERS[name] = Reader(name, read, recognises, settings)
        return read

    return register
