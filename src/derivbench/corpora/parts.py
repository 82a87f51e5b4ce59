"""The documents of a corpus: files, folders, globs and archives."""

import glob
import io
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.io import unpack

Parts = str | Path | Sequence[str | Path]

_PAPERWORK = re.compile(r"(?i)(readme|licen[cs]e|copying|contributing|citation|changelog)\b.*")


class Document(NamedTuple):
    name: str  # for messages; its end tells the format
    stream: io.BufferedReader


def listed(corpus: Parts) -> list[Path]:
    return [Path(corpus)] if isinstance(corpus, str | Path) else list(map(Path, corpus))


def documents(corpus: Parts, member: str | None = None) -> Iterator[Document]:
    """In a fixed order. Each stream must be read before the next document is taken."""
    for part in listed(corpus):
        for file in files(part):
            yield from _of_file(file, member)


def files(place: str | Path) -> list[Path]:
    """The file itself, all in and below a folder, or what a glob matches."""
    path = Path(place)
    if path.is_file():
        return [path]
    if path.is_dir():
        found = _below(path)
    elif set(str(place)) & set("*?["):
        found = []
        for match in map(Path, glob.glob(str(place), recursive=True)):
            found += _below(match) if match.is_dir() else [match]
    else:
        raise InputError(f"{place}: no such file")
    if not found:
        raise InputError(f"{place}: no file of a corpus is there")
    return sorted(set(found))


def by_name(pattern: str) -> dict[str, Path]:
    """What a glob matches, by the paths below the folder that holds it all."""
    found = [Path(os.path.abspath(file)) for file in files(pattern)]
    folder = os.path.commonpath([file.parent for file in found])
    return {file.relative_to(folder).as_posix(): file for file in found}


def _below(folder: Path) -> list[Path]:
    names = glob.glob("**", root_dir=folder, recursive=True)  # passes over hidden files
    return [folder / name for name in names if (folder / name).is_file() and _is_content(name)]


def _is_content(name: str) -> bool:
    return not unpack.is_hidden(name) and not _PAPERWORK.fullmatch(PurePosixPath(name).name)


def _of_file(file: Path, member: str | None) -> Iterator[Document]:
    packed = unpack.Packed(file, limits.CORPUS_BYTES)
    if packed.names is None:
        yield from (Document(str(file), stream) for _, stream in packed.members())
        return
    sentence_lists = [inner for inner in packed.names if inner.endswith("-sentences.txt")]
    if member:
        wanted = packed.matching(member)
    else:  # the other files of Leipzig's archives list words and sources
        wanted = sentence_lists or list(filter(_is_content, packed.names))
    if not wanted:
        raise InputError(f"{file}: the archive holds no text")
    for inner, stream in packed.members(set(wanted)):
        yield Document(f"{file}/{inner}", stream)
