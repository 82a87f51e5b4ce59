"""All tables as one xlsx workbook, in which every word is a text cell."""

import math
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import xlsxwriter

from derivbench.io import atomic

MOST_ROWS = 1_048_575


def write(sheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    with atomic.replacing(path) as draft:
        options = {"constant_memory": True, "tmpdir": str(draft.parent)}
        with xlsxwriter.Workbook(draft, options) as book:
            text = book.add_format({"num_format": "@"})  # so that editing -ly makes no formula
            bold = book.add_format({"num_format": "@", "bold": True})
            for title, frame in sheets.items():
                for start in range(0, len(frame), MOST_ROWS):
                    sheet = book.add_worksheet(
                        f"{title} {start // MOST_ROWS + 1}" if start else title
                    )
                    sheet.freeze_panes(1, 0)
                    sheet.set_column(0, len(frame.columns) - 1, 16)
                    for column, name in enumerate(frame.columns):
                        sheet.write_string(0, column, name, bold)
                    for row, cells in enumerate(
                        frame[start : start + MOST_ROWS].itertuples(index=False), 1
                    ):
                        for column, cell in enumerate(cells):
                            if isinstance(cell, str):
                                sheet.write_string(row, column, cell, text)
                            elif cell is not None and math.isfinite(cell):
                                sheet.write(row, column, cell)
