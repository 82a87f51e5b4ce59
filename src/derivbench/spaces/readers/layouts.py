"""How a text file of vectors is laid out, judged by its first lines."""

import re
from collections import Counter
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.spaces.readers import columns, foreign
from derivbench.spaces.readers.plain_lines import NUMBER, decimals, looks_like_a_value
from derivbench.spaces.readers.tables import Table

HEADER = re.compile(rb"[ \t]*(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*\n")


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
    table, has_names = columns.find(where, lines, may_have_names=not header)
    usual = _usual_decimals(lines[has_names:])
    if header:
        dimensions = int(header[2])
        if table and table.word is None and table.dimensions == dimensions + 1:
            table = None  # the words happen to be numbers
        if table and table.dimensions != dimensions:
            raise InputError(f"{where}: expected {dimensions} values, found {table.dimensions}")
    else:
        dimensions = table.dimensions if table else _count_values(where, lines, usual)
    has_words = table is None or table.word is not None
    if has_words and has_word_list:
        raise InputError(f"{path}: has words of its own, so `words` (--words) cannot apply to it")
    if not has_words and not has_word_list:
        raise InputError(
            f"{path}: holds numbers but no words; name the file with a word for each row in "
            "`words` (--words)"
        )
    claimed = int(header[1]) if header else None
    return Layout(skipped + has_names, dimensions, usual, claimed, table)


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
    if times == 1 and count - 1 in counts:  # too few lines for a majority
        doubtful = lines[0].split()[-count]
        if not looks_like_a_value(doubtful, usual_decimals):
            count -= 1
    if count <= 1:
        raise InputError(f"{where}: one number to a word makes no vectors; is it a list of counts?")
    return count
