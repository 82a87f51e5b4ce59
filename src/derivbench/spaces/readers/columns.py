"""Finding the separator, the header, the words and the values in a table of vectors."""

import re
from collections import Counter
from itertools import pairwise

from derivbench.config.errors import InputError
from derivbench.spaces.readers.tables import Table, cells_of, is_value

_WORD_COLUMNS = {b"word", b"words", b"token", b"term", b"lemma", b"label", b"key"}
_NOT_DIMENSIONS = re.compile(rb"(?i)|id|index|rank|row|n|counts?|freq\w*|unnamed: ?\d+|\.\.\.1")
Rows = list[list[bytes]]


def find(where: str, lines: list[bytes], may_have_names: bool) -> tuple[Table | None, bool]:
    """The table, unless these are plain lines; and whether its first line names the columns."""
    separator = _separator(lines)
    rows = [cells_of(line, separator) for line in lines]
    body = rows[1:] or rows
    width = Counter(map(len, body)).most_common(1)[0][0]
    body = [row for row in body if len(row) == width]
    numbers = [sum(is_value(row[at]) for row in body) for at in range(width)]
    texts = [at for at in range(width) if 2 * numbers[at] <= len(body)]
    if len(texts) > width - 2:
        return None, False
    names = _names(rows, width, texts) if may_have_names else None
    if names is None and separator in b" \t" and _are_plain(lines, body, texts, separator):
        return None, False
    if not texts and numbers[0] < len(body):  # most of the first words look like numbers
        texts = [0]
    word = _word_column(where, names or [], texts)

    def is_dimension(at: int) -> bool:
        is_row_number = word is not None and at < word < width / 2
        is_named_otherwise = names is not None and _NOT_DIMENSIONS.fullmatch(names[at])
        return numbers[at] > 0 and not (at == word or is_row_number or is_named_otherwise)

    # Only the outer columns are set aside: in a space of counts, any word may name a dimension.
    dimensions = [at for at in range(width) if is_dimension(at)]
    if not dimensions or (word is not None and dimensions[0] < word < dimensions[-1]):
        raise InputError(f"{where}: the values must stand in adjacent columns")
    values = slice(dimensions[0], dimensions[-1] + 1)
    return Table(separator, width, word, values), names is not None


def _separator(lines: list[bytes]) -> bytes:
    """The one that gives the most numbers. A comma counts for less, as it may be a decimal one."""

    def numbers(separator: bytes) -> int:
        found = sum(is_value(cell) for line in lines[-3:] for cell in cells_of(line, separator)[1:])
        return found if separator == b"," else 3 * found

    return max((b";", b"\t", b" ", b","), key=numbers)


def _names(rows: Rows, width: int, texts: list[int]) -> list[bytes] | None:
    """The first row, if it is a header."""
    if len(rows) < 2 or len(rows[0]) not in (width, width - 1):
        return None
    names = [b""] * (width - len(rows[0])) + rows[0]  # R gives its row names no header
    above_values = [name for at, name in enumerate(names) if name and at not in texts]
    numeric = [name for name in above_values if is_value(name)]
    if 2 * len(numeric) < len(above_values):
        return names

    # pandas numbers the dimensions, which makes its header look like a word and its vector.
    if not all(name.isdigit() and len(name) < 9 for name in numeric):
        return None
    places = list(map(int, numeric))
    if places[:1] not in ([0], [1]) or any(b != a + 1 for a, b in pairwise(places)):
        return None
    is_labelled = any(not name or name.lower() in _WORD_COLUMNS for name in names)
    has_fractions = any(not cell.isdigit() for at, cell in enumerate(rows[1]) if at not in texts)
    return names if is_labelled or (len(places) > 2 and has_fractions) else None


def _are_plain(lines: list[bytes], body: Rows, texts: list[int], separator: bytes) -> bool:
    """For lines with blanks and no header: is each simply a word and its values?"""
    if not texts:  # whole numbers in front are words, such as the ids of a graph's nodes
        return all(row[0].isdigit() for row in body) or not all(is_value(row[0]) for row in body)
    are_quoted = all(re.match(rb'".+"[ \t]', line) for line in lines)
    have_decimal_commas = separator == b"\t" and all(b"," in row[-1] for row in body)
    word_is_last = texts == [len(body[0]) - 1]
    return not (are_quoted or have_decimal_commas or word_is_last)


def _word_column(where: str, names: list[bytes], texts: list[int]) -> int | None:
    named = [at for at, name in enumerate(names) if name.lower() in _WORD_COLUMNS]
    choices = [at for at in named if at in texts] or texts or named
    if len(choices) > 1 and choices[0] not in named:
        raise InputError(f"{where}: several columns hold text; call the right one `word`")
    return choices[0] if choices else None
