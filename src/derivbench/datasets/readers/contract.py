"""What a reader of pair lists gets, what it returns, and how it registers itself."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from derivbench.config import limits
from derivbench.config.datasets import PairSettings
from derivbench.config.errors import InputError, unknown
from derivbench.io import rows, text, unpack

KEY = ["pattern", "base", "derived"]


class Table(NamedTuple):
    header: list[str]
    """Holds the names in KEY."""
    rows: Iterable[rows.Row]


class PairFile:
    """A file, an archive or a folder. Nothing is read until it is asked for."""

    def __init__(self, path: Path, settings: PairSettings) -> None:
        self.path = path
        self.settings = settings
        self.encodings: set[str] = set()
        """Those that its text was read in."""
        self._packed = None if path.is_dir() else unpack.Packed(path, limits.PAIR_BYTES)

    @cached_property
    def names(self) -> list[str] | None:
        """The files of a folder or archive that `member` selects; None for a single file."""
        member = self.settings.member
        if self._packed:
            return None if self._packed.names is None else self._packed.matching(member)
        files = sorted(file for file in self.path.rglob("*") if file.is_file())
        present = [file.relative_to(self.path).as_posix() for file in files]
        present = [name for name in present if not unpack.is_hidden(name)]
        chosen = [name for name in present if member is None or unpack.matches(name, member)]
        if member is not None and not chosen:
            raise InputError(f"{self.path}: {unknown('member', member, present)}")
        return chosen

    def contents(self, names: list[str]) -> Iterator[tuple[str, bytes]]:
        if self._packed:
            found = self._packed.members(set(names))
            return ((name, text.read_all(stream)) for name, stream in found)
        return ((name, text.read_bytes(self.path / name)) for name in names)

    @property
    def is_single(self) -> bool:
        """Whether it is one file, perhaps taken from an archive."""
        return self._packed is not None and (self.names is None or len(self.names) == 1)

    @cached_property
    def data(self) -> bytes:
        if not self._packed:
            raise InputError(f"{self.path}: is a folder, but the format needs a single file")
        with self._packed.open(self.settings.member) as stream:
            return text.read_all(stream)

    @property
    def is_text(self) -> bool:
        return self.is_single and not rows.is_workbook(self.data) and not rows.is_parquet(self.data)

    @cached_property
    def lines(self) -> list[str]:
        return self.lines_of(self.path, self.data)

    def lines_of(self, source: object, data: bytes) -> list[str]:
        decoded = text.decode(source, data, self.settings.encoding)
        self.encodings.add(decoded.encoding)
        return rows.lines(source, decoded.text)


@dataclass(frozen=True)
class Reader:
    name: str
    read: Callable[[PairFile], Table]
    recognises: Callable[[PairFile], bool] | None
    settings: tuple[str, ...]


READERS: dict[str, Reader] = {}
FORMAT_SETTINGS = ("columns", "sheet", "encoding")


def reader(
    name: str,
    recognises: Callable[[PairFile], bool] | None = None,
    settings: tuple[str, ...] = (),
) -> Callable[[Callable[[PairFile], Table]], Callable[[PairFile], Table]]:
    """Register a format. `settings` are those of FORMAT_SETTINGS that apply to it."""

    def register(read: Callable[[PairFile], Table]) -> Callable[[PairFile], Table]:
        READERS[name] = Reader(name, read, recognises, settings)
        return read

    return register
