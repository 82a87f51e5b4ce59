"""One two-column file per pattern, named after it, as in BATS: a folder, an archive or one file."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

from derivbench.config.errors import InputError
from derivbench.datasets.readers.contract import KEY, PairFile, Table, reader
from derivbench.io import progress, rows

_LIST = re.compile(r"(?i)(.+?)(\.(txt|tsv|csv))?(\.(gz|bz2|xz|zst))?")
_DOCUMENTATION = re.compile(r"(?i)(readme|licen[cs]e|copying).*|.*\.(json|md|pdf|html|bib)")
_OTHER_SUFFIX = re.compile(r".*\.\w+")


def _holds_two_columns(file: PairFile) -> bool:
    if file.path.is_dir():
        return True
    if file.is_single:
        if not file.is_text or file.settings.only("columns"):
            return False
        sample = _first_rows(file.path, file.lines)
        # A header with our names is a table that lacks a column.
        if any(word.casefold() in KEY for words in sample[:2] for word in words):
            return False
    else:
        first = next(file.contents(list(_patterns(file, quiet=True))), None)
        sample = _first_rows(file.path, file.lines_of(file.path, first[1])) if first else []
    return {len(words) for words in sample} == {2}


@reader("folder", recognises=_holds_two_columns, settings=("encoding",))
def read(file: PairFile) -> Table:
    def pairs(source: object, pattern: str, lines: list[str]) -> Iterator[rows.Row]:
        for number, words in _rows(source, lines):
            if len(words) != 2:
                raise InputError(f"{source}, line {number}: expected two words, not {len(words)}")
            if [word.casefold() for word in words] != KEY[1:]:
                yield number, [pattern, *words]

    def all_pairs() -> Iterator[rows.Row]:
        patterns = _patterns(file)
        for name, data in file.contents(list(patterns)):
            source = f"{file.path}/{name}"
            yield from pairs(source, patterns[name], file.lines_of(source, data))

    if file.is_single:
        pattern = _pattern_of(file.names[0] if file.names else file.path.name)
        return Table(KEY, pairs(file.path, pattern, file.lines))
    return Table(KEY, all_pairs())


def _pattern_of(name: str) -> str:
    match = _LIST.fullmatch(PurePosixPath(name).name)
    return match[1] if match else name


def _patterns(file: PairFile, quiet: bool = False) -> dict[str, str]:
    """The pattern of each file that is a list."""
    files: dict[str, str] = {}
    skipped = []
    for name in file.names or []:
        last_part, pattern = PurePosixPath(name).name, _pattern_of(name)
        if _DOCUMENTATION.fullmatch(last_part):
            continue
        if pattern == last_part and _OTHER_SUFFIX.fullmatch(pattern):
            skipped.append(name)
        elif files.setdefault(pattern, name) != name:
            raise InputError(
                f"{file.path}: {files[pattern]} and {name} would be one pattern; rename one, or "
                "choose a folder with `member`"
            )
    if skipped and not quiet:
        progress.say(
            f"{file.path}: skipped {len(skipped):,} files such as {skipped[0]}; a list ends in "
            ".txt, .tsv or .csv"
        )
    return {name: pattern for pattern, name in files.items()}


def _rows(source: object, lines: list[str]) -> Iterator[rows.Row]:
    separator = next((mark for mark in "\t;," if any(mark in line for line in lines)), " ")
    for number, cells in rows.split(source, lines, separator, width=2):
        words = [word for word in map(rows.clean, cells) if word]
        if words and not lines[number - 1].startswith("# "):
            yield number, words


def _first_rows(source: object, lines: list[str]) -> list[list[str]]:
    return [words for _, words in islice(_rows(source, lines[:200]), 100)]
