"""From a pair list in any form to one data frame of text."""

import re
from datetime import date, time
from pathlib import Path
from typing import Any

import pandas as pd

from derivbench.config import limits
from derivbench.config.datasets import PairSettings
from derivbench.config.errors import InputError, unknown
from derivbench.config.plugins import discover
from derivbench.datasets.readers.contract import (
    FORMAT_SETTINGS,
    KEY,
    READERS,
    PairFile,
    Reader,
    Table,
)
from derivbench.datasets.readers.table import from_frame
from derivbench.io.rows import clean

_SPREADSHEET_ERROR = re.compile(
    r"#(NAME|NOM|NAAM|NAMN|¿NOMBRE|NOME)\?|#(REF|VALUE|WERT)!|Err:5\d\d"
)


def formats() -> dict[str, Reader]:
    discover("derivbench.datasets.readers")
    return READERS


def read_pairs(source: Path | pd.DataFrame, settings: PairSettings) -> pd.DataFrame:
    """The columns pattern, base and derived, then the carried ones.

    `attrs["encodings"]` lists those that the text was read in, for the check against a space.
    """
    if isinstance(source, pd.DataFrame):
        name = "the pairs"
        settings.refuse(["format", "member", "sheet", "encoding"], name, "a data frame")
        pairs = _frame(name, from_frame(name, source, settings.columns))
        return _select(name, pairs, settings, "table")
    file = PairFile(source, settings)
    reader = _reader_of(file)
    pairs = _select(str(source), _frame(str(source), reader.read(file)), settings, reader.name)
    pairs.attrs["encodings"] = sorted(file.encodings)
    return pairs


def takes_encoding(path: Path, settings: PairSettings) -> bool:
    file = PairFile(path, settings)
    return file.is_text or not file.is_single


def _reader_of(file: PairFile) -> Reader:
    settings, readers = file.settings, formats()
    if file.names is None:
        settings.refuse(["member"], file.path, "a file that is no archive")
    if settings.format is None:
        fitting = (one for one in readers.values() if one.recognises and one.recognises(file))
        reader = next(fitting, readers["table"])
    elif settings.format in readers:
        reader = readers[settings.format]
    else:
        raise InputError(f"{file.path}: {unknown('format', settings.format, readers)}")
    idle = [key for key in FORMAT_SETTINGS if key not in reader.settings]
    settings.refuse(idle, file.path, f"the format {reader.name}")
    return reader


def _frame(name: str, table: Table) -> pd.DataFrame:
    header = table.header
    for column in filter(None, header):
        if header.count(column) > 1:
            raise InputError(f"{name}: two columns are called {column!r}; rename one")
    places = [header.index(column) for column in KEY]
    rows: list[list[str]] = []
    for number, raw in table.rows:
        cells = [clean(cell) for cell in raw]
        if not any(cells):
            continue
        cells += [""] * (len(header) - len(cells))
        key = [cells[place] for place in places]
        comment = cells[0].startswith("# ") and not all(key)
        if comment or [cell.casefold() for cell in key] == KEY:
            continue
        if problem := _problem(key, [raw[p] for p in places if p < len(raw)], cells[len(header) :]):
            raise InputError(f"{name}, line {number}: {problem}")
        rows.append(cells[: len(header)])
        if len(rows) > limits.PAIRS:
            raise InputError(f"{name}: over the limit of {limits.PAIRS:,} pairs")
    if not rows:
        raise InputError(f"{name}: lists no pairs")
    pairs = pd.DataFrame(rows, columns=header, dtype="str")
    return pairs[KEY + [column for column in header if column and column not in KEY]]


def _problem(key: list[str], raw: list[Any], beyond: list[str]) -> str | None:
    for column, cell in zip(KEY, key, strict=True):
        if _SPREADSHEET_ERROR.fullmatch(cell) or (column == "pattern" and cell.startswith("=-")):
            return (
                f"the {column} is {cell}: a spreadsheet took a label such as -ly for a formula. "
                "Format the column as text, and type the label again"
            )
        if "\n" in cell or "\t" in cell:
            return f"the {column} runs over a line or a tab; is a quote left open?"
        if cell.startswith('"') and len(cell) > 1 and cell.count('"') == 1:
            return f"the {column} starts with a quote that nothing closes; remove it"
        if len(cell) > limits.WORD_BYTES:
            return f"the {column} is over the limit of {limits.WORD_BYTES:,} characters"
    if not all(key):
        return f"the {KEY[key.index('')]} is empty; fill it in, or delete the row"
    if converted := [cell for cell in raw if isinstance(cell, bool | date | time)]:
        return f"a spreadsheet turned a word into {converted[0]}; format the column as text"
    if any(beyond):
        return "more cells than the header has; quote cells that hold the separator"
    return None


def _select(name: str, pairs: pd.DataFrame, settings: PairSettings, format: str) -> pd.DataFrame:
    sizes = pairs["pattern"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if settings.patterns is not None:
        chosen = []
        for wanted in map(clean, settings.patterns):
            # In MorphyNet, a bare affix stands for all its parts of speech.
            bare = format == "morphynet"
            found = [p for p in sizes.index if wanted in (p, bare and p.rpartition(" ")[0])]
            if not found:
                raise InputError(f"{name}: {unknown('pattern', wanted, sizes.index)}")
            chosen += found
        sizes = sizes[sizes.index.isin(chosen)]
    sizes = sizes[sizes >= (settings.min_pairs or 1)].iloc[: settings.largest]
    if sizes.empty:
        raise InputError(f"{name}: no pattern is left; check `patterns` and `min_pairs`")
    return pairs[pairs["pattern"].isin(sizes.index)].reset_index(drop=True)


def column(pairs: pd.DataFrame, name: str) -> str:
    """The carried column that a setting names, whatever its letter case."""
    for wanted in (f"input_{name}", name):
        for present in pairs.columns:
            if present.casefold() == clean(wanted).casefold():
                return str(present)
    raise unknown("column", name, pairs.columns)
