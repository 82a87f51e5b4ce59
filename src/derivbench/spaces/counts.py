"""How often a space's words occur in its corpus."""

import re
from pathlib import Path

import numpy as np

from derivbench.config.errors import InputError
from derivbench.io import progress
from derivbench.spaces import encodings, wordlists
from derivbench.spaces.space import Space

_COUNT_COLUMN = re.compile(r"(?i)n|(word.?|freq.?)?counts?|freq(uency|uenz)?|häufigkeit|anzahl")
_GROUPED = re.compile(r"\d{1,3}([.,'’ \u00a0\u202f]\d{3})*")


def by_row(space: Space, file: Path) -> np.ndarray:
    """From a table of words and their counts. Words that share a row add up."""
    table = wordlists.read(file, space.matching.encoding)
    counts = _numbers(file, table, _count_column(file, table))
    words = table.words()
    rows = space.find(words, _tags(table) if space.matching.tagged else None)
    known = rows >= 0
    is_named = bool(space.matching.encoding)
    encodings.check(
        file, words, known, [table.encoding], space, "`encoding` (--encoding)", is_named
    )
    if not known.any():
        raise InputError(
            f"{file}: none of its words, such as {words[0]!r:.60}, is in the space; check "
            "`counts`, `lowercase` and `tagged`"
        )
    totals = np.bincount(rows[known], counts[known], minlength=len(space))
    if 2 * np.count_nonzero(totals) < len(space):
        listed = np.count_nonzero(totals)
        progress.say(f"{file}: has counts for only {listed:,} of the space's {len(space):,} rows")
    return totals


def _tags(table: wordlists.WordTable) -> list[str] | None:
    names = [name.casefold() for name in table.names or []]
    at = next((names.index(name) for name in ("pos", "upos", "tag") if name in names), None)
    return None if at is None else [cells[at] if at < len(cells) else "" for _, cells in table.rows]


def _count_column(file: Path, table: wordlists.WordTable) -> int:
    def counts_up(at: int) -> bool:
        """A column of ranks or ids, as in Leipzig's word lists."""
        cells = [cells[at] for _, cells in table.rows[:100] if at < len(cells)]
        ids = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 19]
        return len(ids) == len(cells) and ids == sorted(set(ids))

    columns = table.numeric
    if not columns or not table.rows:
        number, cells = table.rows[0] if table.rows else (1, [])
        shown = " ".join(cells)
        raise InputError(f"{file}, line {number}: expected a word and its count, not {shown!r:.80}")
    named = [at for at in columns if table.names and _COUNT_COLUMN.fullmatch(table.names[at])]
    if len(named) == 1:
        return named[0]
    if len(columns) > 1:
        columns = [at for at in columns if not counts_up(at)]
    if len(columns) != 1:
        raise InputError(f"{file}: several columns hold numbers; call the right one `count`")
    return columns[0]


def _numbers(file: Path, table: wordlists.WordTable, at: int) -> np.ndarray:
    """Whole numbers may be grouped as in 1,234 or 1.234; rates may have a decimal comma."""
    width = table.width
    # Counted from the end, since a word may hold the separator.
    cells = [row[at - width] if len(row) >= width else "" for _, row in table.rows]
    if all(map(_GROUPED.fullmatch, cells)):
        if all(cell.count(".") + cell.count(",") == 1 for cell in cells):
            raise InputError(
                f"{file}, line {table.rows[0][0]}: {cells[0]} may have three decimals or a "
                "separator of thousands; save the counts as plain whole numbers"
            )
        return np.array([float(re.sub(r"\D", "", cell)) for cell in cells])
    counts = np.empty(len(cells))
    for place, cell in enumerate(cells):
        try:
            counts[place] = float(cell.replace(",", "."))
        except ValueError:
            counts[place] = np.nan
    wrong = np.flatnonzero(~(np.isfinite(counts) & (counts >= 0)))
    if len(wrong):
        number, row = table.rows[wrong[0]]
        shown = " ".join(row)
        raise InputError(f"{file}, line {number}: expected a word and its count, not {shown!r:.80}")
    return counts
