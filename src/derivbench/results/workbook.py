"""All tables as one xlsx workbook, in which every word is a text cell."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

from derivbench.io import atomic

MOST_ROWS = 1_048_575  # of one sheet, below its header


def write(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    with atomic.replacing(path) as draft:
        options = {"constant_memory": True, "tmpdir": str(draft.parent)}
        with xlsxwriter.Workbook(draft, options) as book:
            for name, table in tables.items():
                for number, start in enumerate(range(0, len(table), MOST_ROWS), 1):
                    title = name if number == 1 else f"{name} {number}"
                    _add_sheet(book, title, table[start : start + MOST_ROWS])


def _add_sheet(book: Any, title: str, table: pd.DataFrame) -> None:
    text = book.add_format({"num_format": "@"})  # so that editing -ly makes no formula
    bold = book.add_format({"num_format": "@", "bold": True})
    sheet = book.add_worksheet(title[-31:])  # Excel takes no longer name
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(table.columns) - 1, 16)
    for column, name in enumerate(table.columns):
        sheet.write_string(0, column, name, bold)
    for row, cells in enumerate(table.itertuples(index=False), 1):
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                sheet.write_string(row, column, cell, text)
            elif pd.notna(cell) and math.isfinite(cell):
                sheet.write(row, column, cell)
