"""The rows of a table as people save it: as separated text, as a workbook, or as Parquet."""

import csv
import io
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from derivbench.config import limits
from derivbench.config.errors import InputError, unknown

Row = tuple[int, list[Any]]
"""A line's number and its cells."""

_MOST_LINES_IN_A_CELL = 200


def clean(cell: Any) -> str:
    """A cell without its padding, which includes the invisible characters of pasted text."""
    if isinstance(cell, float) and cell != cell:  # NaN
        cell = None
    elif isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    written = "" if cell is None else str(cell)
    return unicodedata.normalize("NFC", written.strip().strip("\ufeff\u200b\x1a").strip())


def lines(source: object, text: str) -> list[str]:
    result = text.split("\n")
    if max(map(len, result)) >= limits.LINE_BYTES:
        raise InputError(f"{source}: a line is over the limit of {limits.LINE_BYTES:,} characters")
    return result


def split(
    source: object, text_lines: list[str], separator: str, width: int, start: int = 0
) -> Iterator[Row]:
    """The rows from `text_lines[start]` on, in a table of `width` columns.

    Spreadsheets quote cells, which may then run over lines. Most other programs quote nothing,
    so a quote that nothing closes is an ordinary character.
    """
    at = start
    while at < len(text_lines):
        line = text_lines[at].strip(" ")
        cells, length = _unquoted(line, separator), 1
        if '"' in line:
            quoted = cells_of(line, separator)
            if quoted and quoted[-1].endswith("\n"):
                cells, length = _long_row(source, text_lines, at, separator, width) or (cells, 1)
            elif not (separator == "\t" and len(quoted) < width == len(cells)):
                cells = quoted
        yield at + 1, cells
        at += length


def cells_of(line: str, separator: str) -> list[str]:
    """One line as CSV. A cell whose quote stays open ends in a newline."""
    try:
        return next(_reader([line + "\n"], separator, strict=False), [])
    except csv.Error:  # a cell too long for the library, which the caller may refuse in turn
        return _unquoted(line, separator)


def _unquoted(line: str, separator: str) -> list[str]:
    cells = line.split(separator)
    return [cell for cell in cells if cell] if separator == " " else cells


def _reader(text_lines: Any, separator: str, strict: bool) -> Any:
    return csv.reader(text_lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _long_row(
    source: object, text_lines: list[str], at: int, separator: str, width: int
) -> tuple[list[str], int] | None:
    """The row that starts at a line with an open quote, and its number of lines, if it closes."""
    following = text_lines[at : at + _MOST_LINES_IN_A_CELL]
    reader = _reader((line.strip(" ") + "\n" for line in following), separator, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return None
    # Two stray quotes also make a well-formed cell, out of the rows between them.
    first, *others = (len(_unquoted(line, separator)) for line in following[: reader.line_num])
    least = min(width, 3) if separator == "\t" else width
    if first >= least and any(least <= size <= width for size in others):
        raise InputError(
            f"{source}, line {at + 1}: a quote opens here and closes in line "
            f"{at + reader.line_num}, which would make one cell of several rows. Remove the "
            "quotes, or save the table as xlsx"
        )
    return cells, reader.line_num


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") and b"opendocument" not in data[:100]


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1\x15")


def sheets(source: object, data: bytes, sheet: str | None) -> dict[str, Iterator[Row]]:
    """The rows of each sheet of an xlsx workbook, or of the named one."""
    from openpyxl import load_workbook

    def rows(page: Any) -> Iterator[Row]:
        with _reporting_damage(source, "xlsx workbook"):
            page.reset_dimensions()  # some writers state a wrong size
            for number, cells in enumerate(page.iter_rows(values_only=True), 1):
                if number > limits.PAIRS:
                    raise InputError(f"{source}: over the limit of {limits.PAIRS:,} rows")
                yield number, list(cells)

    with _reporting_damage(source, "xlsx workbook"), warnings.catch_warnings(action="ignore"):
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if size > limits.PAIR_BYTES:
            raise InputError(
                f"{source}: unpacks to over the limit of {limits.PAIR_BYTES >> 20} MiB"
            )
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    pages = {page.title: page for page in book.worksheets}
    if sheet is not None and sheet not in pages:
        raise InputError(f"{source}: {unknown('sheet', sheet, pages)}")
    return {title: rows(page) for title, page in pages.items() if sheet in (None, title)}


def parquet_frame(source: object, data: bytes) -> Any:
    import pyarrow.parquet as pq

    with _reporting_damage(source, "Parquet file"):
        file = pq.ParquetFile(io.BytesIO(data))
        if file.metadata.num_rows > limits.PAIRS:
            raise InputError(f"{source}: over the limit of {limits.PAIRS:,} pairs")
        table = file.read()
        table.validate(full=True)
        return table.to_pandas()


@contextmanager
def _reporting_damage(source: object, kind: str) -> Iterator[None]:
    """On a damaged file, these libraries raise errors of nearly every type."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"{source}: not a usable {kind} ({reason}); save it again") from None
