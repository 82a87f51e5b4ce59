"""A table with a header: separated text, an xlsx workbook, Parquet, or a data frame."""

import re
from itertools import chain, islice
from typing import Any

from derivbench.config.datasets import Columns
from derivbench.config.errors import InputError
from derivbench.datasets.readers.contract import PairFile, Table, reader
from derivbench.io import rows
from derivbench.io.rows import clean

HEADER_WITHIN = 100


@reader("table", settings=("columns", "sheet", "encoding"))
def read(file: PairFile) -> Table:
    columns = file.settings.columns
    if rows.is_workbook(file.data):
        file.settings.refuse(["encoding"], file.path, "a workbook")
        return _from_workbook(file)
    if rows.is_parquet(file.data):
        file.settings.refuse(["encoding", "sheet"], file.path, "a Parquet file")
        return from_frame(file.path, rows.parquet_frame(file.path, file.data), columns)
    file.settings.refuse(["sheet"], file.path, "a text file")
    return _from_text(file.path, file.lines, columns)


def _from_text(source: object, lines: list[str], columns: Columns) -> Table:
    """The separator is the one under which some line is the header."""
    for at, line in enumerate(lines[:HEADER_WITHIN]):
        for separator in "\t;,| ":
            cells = rows.cells_of(line[:100_000].strip(" "), separator)
            if header := _header(cells, columns):
                start = at if _by_place(columns) else at + 1
                return Table(header, rows.split(source, lines, separator, len(header), start))
    seen = [re.split(r'[\t;,| "]+', line[:1000]) for line in lines[:HEADER_WITHIN]]
    raise _no_header(source, seen, columns)


def _from_workbook(file: PairFile) -> Table:
    columns = file.settings.columns
    tables = {}
    seen = []
    for title, sheet in rows.sheets(file.path, file.data, file.settings.sheet).items():
        for number, cells in islice(sheet, HEADER_WITHIN):
            seen.append([clean(cell) for cell in cells])
            if header := _header(cells, columns):
                first = [(number, cells)] if _by_place(columns) else []
                tables[title] = Table(header, chain(first, sheet))
                break
    if len(tables) > 1:
        raise InputError(
            f"{file.path}: several sheets hold pairs; set `sheet` to one of {list(tables)}"
        )
    if not tables:
        raise _no_header(file.path, seen, columns)
    return next(iter(tables.values()))


def from_frame(source: object, frame: Any, columns: Columns) -> Table:
    names = [clean(name) for name in frame.columns]
    header = _header(names, columns)
    if not header:
        raise _no_header(source, [names], columns)
    cells = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
    return Table(header, enumerate(map(list, cells), 1))


def _wanted(columns: Columns) -> dict[str, int | str]:
    return columns.model_dump(exclude_none=True)


def _by_place(columns: Columns) -> bool:
    return all(isinstance(place, int) for place in _wanted(columns).values())


def _header(cells: list[Any], columns: Columns) -> list[str] | None:
    """The names of the columns, with ours put in, if this row is the header."""
    names = [clean(cell) for cell in cells]
    folded = [name.casefold().lstrip("# ") for name in names]
    if _by_place(columns):
        if sum(map(bool, names)) < len(_wanted(columns)):
            return None
        names = [f"column{place}" for place in range(1, len(names) + 1)]
    names = [f"input_{n}" if n.casefold() in Columns.model_fields else n for n in names]
    for ours, theirs in _wanted(columns).items():
        if isinstance(theirs, int):
            places = [theirs - 1] if theirs <= len(names) else []
        else:
            places = [i for i, name in enumerate(folded) if name == clean(theirs).casefold()]
        if not places:
            return None
        for place in places:
            names[place] = ours
    return names


def _no_header(source: object, seen: list[list[str]], columns: Columns) -> InputError:
    wanted = [str(name) for name in _wanted(columns).values()]

    def absent(row: list[str]) -> list[str]:
        return [name for name in wanted if name.casefold() not in map(str.casefold, row)]

    filled = [row for row in seen if any(row)]
    if not filled:
        return InputError(f"{source}: the file is empty")
    best = min(filled, key=lambda row: (len(absent(row)), len(row) < 3))
    return InputError(
        f"{source}: no header with the column {', '.join(absent(best) or wanted)}; the closest row "
        f"is {' '.join(best)[:100]!r}. Add a header, or map yours with `columns` (--columns)"
    )
