"""How a text file of vectors is laid out, judged by its first lines."""

import re
from collections import Counter
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.spaces.readers import foreign
from derivbench.spaces.readers.plain_lines import NUMBER, decimals, looks_like_a_value
from derivbench.spaces.readers.tables import Table, cells_of, is_value

HEADER = re.compile(rb"[ \t]*(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*\n")
_WORD_COLUMNS = {b"word", b"words", b"token", b"term", b"lemma", b"label", b"key"}
_NOT_DIMENSIONS = re.compile(rb"(?i)|id|index|rank|row|n|counts?|freq\w*|unnamed: ?\d+|\.\.\.1")


class Layout(NamedTuple):
    skipped: int
    """The lines before the first vector."""
    dimensions: int
    decimals: int
    """Those that its values usually have."""
    claimed: int | None
    """The number of vectors in word2vec's header."""
    table: Table | None
    """None if each line is a word and its values, separated by blanks."""


def of(path: Path, sample: list[bytes], has_word_list: bool) -> Layout:
    def is_filler(line: bytes) -> bool:
        """An empty line, or the comment that NumPy's savetxt can put above a matrix."""
        return not line.strip() or (has_word_list and line.startswith(b"#"))

    for number, line in enumerate(sample, 1):
        if len(line) >= limits.LINE_BYTES and b"\0" not in line:
            raise InputError(
                f"{path}, line {number}: longer than the limit of {limits.LINE_BYTES:,} bytes"
            )
    skipped = len(list(takewhile(is_filler, sample)))
    header = HEADER.fullmatch(sample[skipped]) if sample[skipped:] else None
    skipped += bool(header)
    lines = [line.rstrip(b"\r\n") for line in sample[skipped:] if line.strip()]
    where = f"{path}, line {skipped + 1}"
    if header and not lines:
        return Layout(skipped, int(header[2]), 0, int(header[1]), None)
    _refuse_sparse_or_binary(where, lines)
    table, dimensions, has_names = _table(where, lines, named=not header)
    usual = _usual_decimals(lines[has_names:])
    if table is not None and table.word is None and header and dimensions == int(header[2]) + 1:
        table = None  # the words happen to be numbers
    if table is None:
        dimensions = int(header[2]) if header else _count_values(where, lines, usual)
    elif header and dimensions != int(header[2]):
        raise InputError(f"{where}: expected {int(header[2])} values, found {dimensions}")
    has_words = table is None or table.word is not None
    if has_words and has_word_list:
        raise InputError(f"{path}: has words of its own, so `words` (--words) cannot apply to it")
    if not has_words and not has_word_list:
        raise InputError(
            f"{path}: holds numbers but no words; name the file with a word for each row in "
            "`words` (--words)"
        )
    return Layout(skipped + has_names, dimensions, usual, int(header[1]) if header else None, table)


def _refuse_sparse_or_binary(where: str, lines: list[bytes]) -> None:
    if not lines:
        raise InputError(f"{where}: the file is empty")
    if sum(line.rstrip(b"\0").count(b"\0") for line in lines) > 3:
        raise InputError(f"{where}: not text, nor a binary format that is read; {foreign.EXPORT}")
    rows = [line.split() for line in lines]
    indexed = sum(bool(re.fullmatch(rb"[^:]+:[-+.\de]+", row[-1])) for row in rows)
    # As DISSECT writes them: a word, a context and a value, with a line for each context.
    repeated = sum(len(one) == 3 and one[0] == other[0] for one, other in pairwise(rows))
    if 2 * max(indexed, repeated) > len(rows):
        raise InputError(f"{where}: its rows list only some contexts, {foreign.SPARSE}")


def _usual_decimals(lines: list[bytes]) -> int:
    ends = (re.split(rb"[\s,;]+", line.strip())[1:][-50:] for line in lines)
    found = [decimals(field) for fields in ends for field in fields if NUMBER.fullmatch(field)]
    return sorted(found)[len(found) * 3 // 4] if found else 0


def _count_values(where: str, lines: list[bytes], usual_decimals: int) -> int:
    """Without a header, most lines decide, since the first one's word may end in a number."""
    counts = []
    for line in lines:
        values = list(takewhile(NUMBER.fullmatch, reversed(line.split()[1:])))
        counts.append(len(values))
    if not counts[0]:
        raise InputError(f"{where}: expected a word and numbers, found {lines[0][:50]!r}")
    count, times = Counter(counts).most_common(1)[0]
    if times == 1 and counts[0] - 1 in counts:
        extra = lines[0].split()[-counts[0]]
        count -= not looks_like_a_value(extra, usual_decimals)
    if count <= 1:
        raise InputError(f"{where}: one number to a word makes no vectors; is it a list of counts?")
    return count


def _table(where: str, lines: list[bytes], named: bool) -> tuple[Table | None, int, bool]:
    """The table, if it is one; its dimensions; and whether its first line names the columns."""
    separator = _separator(lines)
    rows = [cells_of(line, separator) for line in lines]
    body = rows[1:] or rows
    width = Counter(map(len, body)).most_common(1)[0][0]
    body = [row for row in body if len(row) == width]
    texts = [at for at in range(width) if 2 * sum(is_value(row[at]) for row in body) <= len(body)]
    if len(texts) > width - 2:
        return None, 0, False
    names = _column_names(rows, width, texts) if named else None
    if names is None and separator in b" \t" and not _needs_table(lines, body, texts, separator):
        return None, 0, False

    # Words may look like numbers, so a column's name, or a single other word, counts for more.
    word = next((at for at, name in enumerate(names or []) if name.lower() in _WORD_COLUMNS), None)
    if word is None and not texts and any(not is_value(row[0]) for row in body):
        texts = [0]
    if word is None and len(texts) > 1:
        raise InputError(f"{where}: several columns hold text; call the right one `word`")
    word = texts[0] if word is None and texts else word
    others = {word, *(at for at in texts if not any(is_value(row[at]) for row in body))}
    others |= {at for at, name in enumerate(names or []) if _NOT_DIMENSIONS.fullmatch(name)}
    if word:
        others |= set(range(word)) if word < width / 2 else set()  # row numbers and the like
    values = [at for at in range(width) if at not in others]
    if not values or values[-1] - values[0] + 1 != len(values):
        raise InputError(f"{where}: the values must stand in adjacent columns")
    table = Table(separator, width, word, slice(values[0], values[-1] + 1))
    return table, len(values), names is not None


def _separator(lines: list[bytes]) -> bytes:
    """The one that gives the most numbers. A semicolon goes first, for the decimal comma."""

    def numbers(separator: bytes) -> int:
        return sum(is_value(cell) for line in lines[-3:] for cell in cells_of(line, separator)[1:])

    return max((b";", b"\t", b" ", b","), key=lambda mark: numbers(mark) * (1 + 2 * (mark != b",")))


def _column_names(rows: list[list[bytes]], width: int, texts: list[int]) -> list[bytes] | None:
    """R leaves the column of row names without one, and pandas numbers the dimensions."""
    first = rows[0]
    if len(rows) < 2 or len(first) not in (width, width - 1):
        return None
    names = [b""] * (width - len(first)) + first
    over_numbers = [name for at, name in enumerate(names) if at not in texts and name]
    if 2 * sum(map(is_value, over_numbers)) < len(over_numbers):
        return names
    counted = [int(name) for name in over_numbers if name.isdigit() and len(name) < 9]
    counts_up = counted[:1] in ([0], [1]) and all(b == a + 1 for a, b in pairwise(counted))
    is_labelled = any(name.lower() in _WORD_COLUMNS or not name for name in names)
    has_fractions = any(not cell.isdigit() for at, cell in enumerate(rows[1]) if at not in texts)
    is_plain = len(counted) == sum(map(is_value, over_numbers)) > 2 and has_fractions
    return names if counts_up and (is_labelled or is_plain) else None


def _needs_table(
    lines: list[bytes], body: list[list[bytes]], texts: list[int], separator: bytes
) -> bool:
    """For lines with blanks and no header: are they other than a word and its values?"""
    if not texts:  # whole numbers in front are the ids of a graph's nodes, or words
        return all(is_value(row[0]) for row in body) and any(
            b"." in row[0] or b"-" in row[0] for row in body
        )
    quoted = all(re.match(rb'".+"[ \t]', line) for line in lines)
    decimal_comma = separator == b"\t" and all(b"," in row[-1] for row in body)
    return quoted or decimal_comma or texts == [len(body[0]) - 1]
