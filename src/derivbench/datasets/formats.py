"""Pair lists that are not one table with a header."""

import re
from collections.abc import Iterator
from pathlib import Path

from derivbench.config.errors import InputError
from derivbench.datasets.tables import Row, Table, split
from derivbench.io import text

_PLAIN = ["pattern", "base", "derived"]


def folder(path: Path) -> Table:
    """One two-column file per pattern, named after it, as in BATS."""
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in ("", ".txt", ".tsv", ".csv")
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and not file.stem.lower().startswith(("readme", "licen"))
    ]

    def rows() -> Iterator[Row]:
        for file in files:
            content = text.decode(text.read_bytes(file))
            separator = next((mark for mark in "\t;," if mark in content), " ")
            for number, cells in split(file, content, separator):
                words = [cell for cell in cells if cell.strip()]
                if len(words) not in (0, 2):
                    raise InputError(f"{file}, line {number}: expected two words, not {len(words)}")
                if words and [word.strip().casefold() for word in words] != _PLAIN[1:]:
                    yield number, [file.stem, *words]

    return Table(_PLAIN, rows())


def is_analogies(content: str) -> bool:
    return bool(re.match(r"\s*(?:(?://|#).*\n\s*)*: ", content))


def analogies(path: Path, content: str) -> Table:
    """Google's format: ": pattern", then lines of two pairs. Each pair counts once."""

    def rows() -> Iterator[Row]:
        pattern, seen = None, set()
        for number, line in enumerate(content.split("\n"), 1):
            words = line.split()
            if line.lstrip().startswith(":"):
                pattern = line.strip()[1:]
            elif words and not words[0].startswith(("//", "#")):
                if len(words) != 4 or pattern is None:
                    raise InputError(f"{path}, line {number}: expected ': pattern' or four words")
                for pair in ((pattern, *words[:2]), (pattern, *words[2:])):
                    if pair not in seen:
                        seen.add(pair)
                        yield number, list(pair)

    return Table(_PLAIN, rows())


def morphynet(path: Path, content: str) -> Table:
    """A pattern is an affix with the derived word's part of speech, such as "-het N"."""

    def rows() -> Iterator[Row]:
        for number, line in enumerate(content.split("\n"), 1):
            if line.strip():
                fields = line.split("\t")
                if len(fields) != 6:
                    raise InputError(f"{path}, line {number}: MorphyNet has six columns")
                base, derived, base_pos, derived_pos, affix, side = fields
                affix = f"{affix}-" if side.strip() == "prefix" else f"-{affix}"
                yield number, [f"{affix} {derived_pos}", base, derived, base_pos, derived_pos]

    return Table([*_PLAIN, "base_pos", "derived_pos"], rows())
