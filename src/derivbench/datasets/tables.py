"""Finding the header and the rows of a table, as people save them."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date, time
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from derivbench.config import limits
from derivbench.config.datasets import Columns
from derivbench.config.errors import InputError, unknown

Row = tuple[int, list[Any]]
HEADER_WITHIN = 100


class Table(NamedTuple):
    header: list[str]
    rows: Iterable[Row]


def clean(cell: Any) -> str:
    """A cell without its padding, which includes the invisible characters of pasted text."""
    if isinstance(cell, float):
        cell = None if cell != cell else int(cell) if cell.is_integer() else cell
    written = "" if cell is None else str(cell)
    return unicodedata.normalize("NFC", written.strip().strip("\ufeff\u200b\x1a").strip())


def is_converted(cell: Any) -> bool:
    """Whether a spreadsheet took a word such as "true" or "May-1" for something else."""
    return isinstance(cell, bool | date | time)


def from_text(path: Path, content: str, columns: Columns) -> Table:
    if "\0" in content:
        raise InputError(f"{path}: not text, or UTF-16 without its mark; save it as UTF-8 or xlsx")
    if re.search(rf"^[^\n]{{{limits.LINE_BYTES}}}", content, re.MULTILINE):
        raise InputError(f"{path}: a line is over the limit of {limits.LINE_BYTES:,} characters")
    lines = content.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]
    for number, line in enumerate(lines, 1):
        for separator in "\t;,| ":
            cells = next(csv.reader([line[:100_000].strip(" ")], **_dialect(separator)), [])
            if header := _header(cells, columns):
                first = number if _by_place(columns) else number + 1
                body = "".join(content.split("\n", first - 1)[first - 1 :])
                return Table(header, split(path, body, separator, first))
    raise _no_header(path, [re.split(r'[\t;,| "]+', line[:1000]) for line in lines], columns)


def split(path: Path, body: str, separator: str, first: int = 1) -> Iterator[Row]:
    lines = (line.strip(" \n") + "\n" for line in io.StringIO(body))
    reader = csv.reader(lines, **_dialect(separator))
    number = first
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {number}: {error}; is a quote left open?") from None


def _dialect(separator: str) -> dict[str, Any]:
    return {"delimiter": separator, "skipinitialspace": True}


def from_workbook(path: Path, data: bytes, sheet: str | None, columns: Columns) -> Table:
    from openpyxl import load_workbook

    try:
        if (
            sum(i.file_size for i in zipfile.ZipFile(io.BytesIO(data)).infolist())
            > limits.PAIR_BYTES
        ):
            raise InputError(f"{path}: unpacks to over the limit of {limits.PAIR_BYTES >> 20} MiB")
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise InputError(f"{path}: not a whole xlsx workbook ({error}); save it as xlsx") from None
    if sheet is not None and sheet not in book.sheetnames:
        raise InputError(f"{path}: {unknown('sheet', sheet, book.sheetnames)}")
    tables, seen = {}, []
    for page in [book[sheet]] if sheet is not None else book.worksheets:
        page.reset_dimensions()  # some writers state a wrong size
        rows = enumerate(map(list, page.iter_rows(values_only=True)), 1)
        for number, cells in islice(rows, HEADER_WITHIN):
            seen.append([clean(cell) for cell in cells])
            if header := _header(cells, columns):
                first = [(number, cells)] if _by_place(columns) else []
                tables[page.title] = Table(header, chain(first, rows))
                break
    if len(tables) > 1:
        raise InputError(f"{path}: several sheets hold pairs; set `sheet` to one of {list(tables)}")
    if not tables:
        raise _no_header(path, seen, columns)
    return next(iter(tables.values()))


def from_frame(source: object, frame: Any, columns: Columns) -> Table:
    names = [clean(name) for name in frame.columns]
    header = _header(names, columns)
    if not header:
        raise _no_header(source, [names], columns)
    cells = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
    return Table(header, enumerate(map(list, cells), 1))


def from_binary(path: Path, data: bytes, sheet: str | None, columns: Columns) -> Table | None:
    """A workbook or a Parquet file; None for anything else."""
    if data.startswith(b"PK\x03\x04"):
        return from_workbook(path, data, sheet, columns)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path}: an old or encrypted Excel file; save it as plain xlsx")
    if data.startswith(b"PAR1"):
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            file = pq.ParquetFile(io.BytesIO(data))
            if file.metadata.num_rows > limits.PAIRS:
                raise InputError(f"{path}: over the limit of {limits.PAIRS:,} pairs")
            return from_frame(path, file.read().to_pandas(), columns)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path}: not a usable Parquet file ({error})") from None
    return None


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


def _no_header(source: object, rows: list[list[str]], columns: Columns) -> InputError:
    wanted = [str(name) for name in _wanted(columns).values()]

    def absent(row: list[str]) -> list[str]:
        return [name for name in wanted if name.casefold() not in map(str.casefold, row)]

    filled = [row for row in rows if any(row)]
    if not filled:
        return InputError(f"{source}: the file is empty")
    best = min(filled, key=lambda row: (len(absent(row)), len(row) < 3))
    return InputError(
        f"{source}: no header with the column {', '.join(absent(best) or wanted)}; the closest row "
        f"is {' '.join(best)[:100]!r}. Add a header, or map yours with `columns` (--columns)"
    )
