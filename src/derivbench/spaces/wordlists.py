"""Lists of words, alone or in a table with other columns such as their counts."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from derivbench.config.errors import InputError
from derivbench.io import rows, text

NUMBER = re.compile(r"[-+]?\d[\d.,'’ \u00a0\u202f]*(?:[eE][-+]?\d+)?")
_WORD_COLUMN = re.compile(r"(?i)words?|wort|tokens?|terms?|lemmas?|labels?|types?|(word)?form")
_SAMPLE = 200


class WordTable(NamedTuple):
    names: list[str] | None
    """Its header, if it has one."""
    rows: list[rows.Row]
    width: int
    numeric: list[int]
    """The columns that hold numbers."""
    word_column: int
    encoding: str

    def words(self) -> list[str]:
        at = self.word_column
        return [cells[at] if at < len(cells) else "" for _, cells in self.rows]


def row_labels(path: Path, encoding: str | None, count: int | None = None) -> list[str]:
    """The word of each row of a matrix, which has `count` rows where that is known."""
    table = read(path, encoding)
    words = table.words()
    if table.names and count == len(words) + 1:  # the first word only looked like a header
        return [table.names[table.word_column], *words]
    return words


def read(path: Path, encoding: str | None) -> WordTable:
    found, used = _rows(path, encoding)
    if not found:
        raise InputError(f"{path}: lists no words")
    width = Counter(len(cells) for _, cells in found[1:_SAMPLE] or found).most_common(1)[0][0]
    found = _without_title(found, width)
    sample = [cells for _, cells in found[1:_SAMPLE] if len(cells) >= width] or [found[0][1]]
    width = min(width, len(sample[0]))
    numeric = [
        at
        for at in range(width)
        if sum(bool(NUMBER.fullmatch(cells[at])) for cells in sample) > 0.9 * len(sample)
    ]
    first = found[0][1]
    first = [""] * (width - len(first)) + first  # R's row names have no header
    named = [at for at, cell in enumerate(first) if _WORD_COLUMN.fullmatch(cell)]
    if numeric:
        has_header = any(not NUMBER.fullmatch(first[at]) for at in numeric)
    else:  # TensorBoard's projector writes a header whenever there are several columns
        has_header = bool(named) or width > 1
    texts = [at for at in range(width) if at not in numeric]
    word_column = ((named if has_header else []) or texts or [0])[0]
    numeric = [at for at in numeric if at != word_column]
    names = first if has_header else None
    return WordTable(names, found[has_header:], width, numeric, word_column, used)


def _without_title(found: list[rows.Row], width: int) -> list[rows.Row]:
    """Above a table may stand a title, comments, a total or Excel's sep= line."""

    def is_title(cells: list[str]) -> bool:
        is_short = sum(map(bool, cells)) < min(width, 2)
        return is_short or (width > 1 and cells[0].startswith("# ") and len(cells) != width)

    start = next((at for at, (_, cells) in enumerate(found[:20]) if not is_title(cells)), 0)
    return found[start:]


def _rows(path: Path, encoding: str | None) -> tuple[list[rows.Row], str]:
    data = text.read_bytes(path)
    if rows.is_workbook(data):
        sheets = (_cleaned(sheet) for sheet in rows.sheets(path, data, None).values())
        return next(filter(None, sheets), []), "utf-8"
    if rows.is_parquet(data):
        frame = rows.parquet_frame(path, data)
        frame = frame.reset_index() if frame.index.dtype.kind == "O" else frame
        return _cleaned(enumerate([frame.columns, *frame.itertuples(index=False)])), "utf-8"
    decoded = text.decode(path, data, encoding)
    if re.match(r'\s*(\{\s*"[^\n]*"\s*:|\[\s*"[^\n]*",)', decoded.text[:1000]):
        return _from_json(path, decoded.text), decoded.encoding
    return _from_lines(path, rows.lines(path, decoded.text)), decoded.encoding


def _cleaned(found: Iterable[tuple[int, Iterable[Any]]]) -> list[rows.Row]:
    cleaned = ((number, [rows.clean(cell) for cell in cells]) for number, cells in found)
    return [(number, cells) for number, cells in cleaned if any(cells)]


def _from_json(path: Path, content: str) -> list[rows.Row]:
    """A list of words, or words with their counts or their rows."""
    try:
        given = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not whole JSON ({error})") from None
    entries = [[word] for word in given] if isinstance(given, list) else list(given.items())
    if isinstance(given, dict) and all(type(value) is int for value in given.values()):
        entries.sort(key=lambda entry: entry[1])
    return [(number, list(map(str, entry))) for number, entry in enumerate(entries, 1)]


def _from_lines(path: Path, lines: list[str]) -> list[rows.Row]:
    """Only spaces and tabs are padding here: other white space may be a word of the space."""
    stripped = ((number, line.strip(" \t\x1a")) for number, line in enumerate(lines, 1))
    filled = [(number, line) for number, line in stripped if line]
    sample = [line for _, line in filled[:_SAMPLE]]
    sample = sample[min(len(sample) // 2, 5) :]  # below any title and header

    def nearly_all(pattern: str) -> bool:
        return sum(bool(re.search(pattern, line)) for line in sample) > 0.9 * len(sample)

    for separator in "\t;,":
        if nearly_all(separator) and not (separator == "," and nearly_all(r"[^,] \d[\d,]*$")):
            found = ((number, _cells(lines[number - 1], separator)) for number, _ in filled)
            return [(number, cells) for number, cells in found if any(cells)]
    if nearly_all(r'^".*"( |$)'):  # R quotes every word
        return [(number, _cells(line, " ")) for number, line in filled]
    if nearly_all(r"^\d+ +\S+ +\d+$"):
        return [(number, line.split()) for number, line in filled]
    if nearly_all(r" \d[\d.,]*(e[-+]?\d+)?$"):
        return [(number, _parts(line.rpartition(" "))) for number, line in filled]
    if nearly_all(r"^\d+ "):  # as `sort | uniq -c` writes them
        return [(number, _parts(line.partition(" "))) for number, line in filled]
    return [(number, [line]) for number, line in filled]


def _cells(line: str, separator: str) -> list[str]:
    """A word list has a line for each word, and a quote may be one of them."""
    cells = line.split(separator)
    if '"' in line:
        quoted = rows.cells_of(line, separator)
        cells = cells if quoted[-1].endswith("\n") else quoted
    return [cell.strip(" \x1a") for cell in cells]


def _parts(parts: tuple[str, str, str]) -> list[str]:
    return [parts[0].strip(" "), parts[2].strip(" ")]
