"""Vectors in a table, as pandas, R and spreadsheets write them, rewritten as plain lines."""

import csv
import re
from typing import NamedTuple

from derivbench.spaces.readers.plain_lines import NUMBER

_MISSING = (b"", b"NA")


def is_value(cell: bytes) -> bool:
    return bool(NUMBER.fullmatch(cell.strip().replace(b",", b".")))


def cells_of(line: bytes, separator: bytes) -> list[bytes]:
    if separator == b" ":
        line = line.strip(b" ")
    if b'"' in line:
        # Latin-1 carries any bytes through unchanged. R escapes a quote with a backslash.
        for escape in (None, "\\"):
            rows = csv.reader(
                [line.decode("latin-1")],
                delimiter=separator.decode(),
                skipinitialspace=separator == b" ",
                escapechar=escape,
                strict=True,
            )
            try:
                return [cell.encode("latin-1") for cell in next(rows)]
            except csv.Error:  # the quote is just a character
                continue
    cells = line.split(separator)
    return [cell for cell in cells if cell] if separator == b" " else cells


class Table(NamedTuple):
    separator: bytes
    width: int
    word: int | None
    values: slice

    @property
    def dimensions(self) -> int:
        return int(self.values.stop - self.values.start)

    def as_plain_lines(self, block: bytes) -> tuple[bytes, bytes, str | None]:
        """The words, and the lines with a stand-in for the word, up to the first problem."""
        words, plain = [], []
        problem = None
        for line in block.removesuffix(b"\n").split(b"\n"):
            line = line.rstrip(b"\r\x1a")
            if not line.strip(b" \t" + self.separator):
                plain.append(b"\n")
                continue
            cells = self._cells(line)
            if len(cells) != self.width:
                found = max(self.dimensions + len(cells) - self.width, 0)
                problem = f"expected {self.dimensions} values, found {found}; the row is damaged"
                break
            values = cells[self.values]
            if any(missing in values for missing in _MISSING):
                values = [b"nan" if value in _MISSING else value for value in values]
            numbers = b"\t".join(values).replace(b",", b".")
            if b" " in numbers and re.search(rb"\S +\S", numbers):
                problem = "a cell holds more than a number"
                break
            word = b"" if self.word is None else cells[self.word]
            words.append((word.strip(b" ") or word) + b"\n")
            plain.append(b"w\t%s\n" % numbers.replace(b" ", b""))
        return b"".join(words), b"".join(plain), problem

    def _cells(self, line: bytes) -> list[bytes]:
        """A word may hold the separator without quotes, unless its last part is a number."""
        cells = cells_of(line, self.separator)
        surplus = len(cells) - self.width
        if surplus > 0 and self.word is not None:
            parts = slice(self.word, self.word + surplus + 1)
            if not is_value(cells[parts][-1]):
                cells[parts] = [self.separator.join(cells[parts])]
        return cells
