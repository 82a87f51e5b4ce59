"""From a user's vectors, in any format, to a stored space."""

from collections.abc import Iterator
from pathlib import Path

from derivbench.config.errors import InputError, unknown
from derivbench.config.plugins import discover
from derivbench.config.spaces import VectorSettings
from derivbench.spaces.readers import foreign
from derivbench.spaces.readers.chunk import Chunk
from derivbench.spaces.readers.contract import FORMAT_SETTINGS, READERS, Reader, VectorFile
from derivbench.spaces.space import Space
from derivbench.spaces.store import store


def store_file(
    path: Path, folder: Path, settings: VectorSettings, threads: int, name: str | None = None
) -> Space:
    return store(read(path, settings, threads), folder, settings, name or path.name, threads)


def formats() -> dict[str, Reader]:
    discover("derivbench.spaces.readers")
    return READERS


def read(path: Path, settings: VectorSettings, threads: int) -> Iterator[Chunk]:
    with VectorFile(path, settings, threads) as file:
        reader = _reader_of(file)
        idle = set(FORMAT_SETTINGS) - set(reader.settings)
        if settings.words or settings.counts:
            idle.discard("encoding")  # it is theirs too
        settings.refuse(idle, path, f"the format {reader.name}")
        yield from reader.read(file)


def takes_encoding(path: Path, settings: VectorSettings) -> bool:
    with VectorFile(path, settings, 1) as file:
        return "encoding" in _reader_of(file).settings


def _reader_of(file: VectorFile) -> Reader:
    readers, named = formats(), file.settings.format
    if named is not None and named not in readers:
        raise InputError(f"{file.path}: {unknown('format', named, readers)}")
    foreign.refuse(file)
    if named is not None:
        return readers[named]
    fitting = (one for one in readers.values() if one.recognises and one.recognises(file))
    return next(fitting, readers["text"])
