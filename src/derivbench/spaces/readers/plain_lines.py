"""Parsing lines that hold a word and its values, separated by blanks."""

import re
from typing import NamedTuple

import numpy as np

from derivbench.compute.compiled import frozen, kernel
from derivbench.config import limits
from derivbench.config.errors import InputError

NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.I)
_POWERS = np.array([float(10**exponent) for exponent in range(61)])


class Parsed(NamedTuple):
    words: bytes  # each ends in a newline
    vectors: np.ndarray
    lines: int
    problem: str | None  # with the line after the first `lines`


def parse(block: bytes, dimensions: int, usual_decimals: int) -> Parsed:
    """Compiled code takes the ordinary lines, and stops at each one that needs a closer look."""
    ended = block if block.endswith(b"\n") or not block else block + b"\n"
    data = frozen(np.frombuffer(ended, np.uint8), np.uint8)
    # A line that holds its values takes two bytes for each, which bounds the number of rows.
    vectors = np.empty((len(data) // (2 * dimensions) + 1, dimensions), np.float32)
    spelled = np.empty(len(data), np.uint8)
    words = []
    position = lines = rows = 0
    while position < len(data):
        position, count, size = _plain_lines(data, position, vectors[rows:], spelled, _POWERS)
        words.append(spelled[:size].tobytes())
        rows += count
        lines += count
        if position < len(data):
            end = ended.index(b"\n", position)
            if line := ended[position:end].rstrip(b" \t\r\0\x1a"):
                try:
                    word, vectors[rows] = _unusual_line(line, dimensions, usual_decimals)
                except InputError as problem:
                    return Parsed(b"", vectors[:rows], lines, str(problem))
                words.append(word + b"\n")
                rows += 1
            position = end + 1
            lines += 1
    return Parsed(b"".join(words), vectors[:rows], lines, None)


def _unusual_line(line: bytes, dimensions: int, usual_decimals: int) -> tuple[bytes, np.ndarray]:
    """Words with spaces, NaN and infinity, and everything that is wrong."""
    if len(line) >= limits.LINE_BYTES:
        raise InputError(f"longer than the limit of {limits.LINE_BYTES:,} bytes")
    fields = line.rsplit(None, dimensions)
    if len(fields) == dimensions and line[:1].isspace():  # the word is itself white space
        fields.insert(0, line[: len(line) - len(line.lstrip()) - 1])
    word, *values = fields or [b""]
    wrong = [i for i, value in enumerate(values) if not NUMBER.fullmatch(value)]
    if wrong and wrong[-1] >= len(wrong):
        raise InputError(f"{values[wrong[-1]][:30].decode(errors='replace')!r} is not a number")
    count = len(values) - len(wrong)
    ends_at_a_tab = line.find(b"\t") == len(word)
    if count == dimensions and not ends_at_a_tab:
        for part in reversed(word.split()[1:]):
            if not looks_like_a_value(part, usual_decimals):
                break
            count += 1
    if count != dimensions:
        raise InputError(
            f"expected {dimensions} values, found {count}; the file is cut off or damaged"
        )
    if len(word) > limits.WORD_BYTES:
        raise InputError(f"its word is longer than the limit of {limits.WORD_BYTES:,} bytes")
    with np.errstate(over="ignore"):
        return word, np.array(list(map(float, values)), np.float32)


def looks_like_a_value(part: bytes, usual_decimals: int) -> bool:
    """The ends of "Windows 7" and "web 2.0" are written more coarsely than the file's values."""
    if not NUMBER.fullmatch(part) or part.isalpha():
        return False
    # Writers drop final zeros, so a value may lack a few of the usual decimals.
    least = usual_decimals if usual_decimals <= 2 else min(usual_decimals - 1, 4)
    return part.startswith(b"-") or decimals(part) >= least


def decimals(number: bytes) -> int:
    return 99 if b"e" in number.lower() else len(number.partition(b".")[2])


_WORD_BYTES = limits.WORD_BYTES


@kernel
def _plain_lines(
    data: np.ndarray, start: int, vectors: np.ndarray, spelled: np.ndarray, powers: np.ndarray
) -> tuple[int, int, int]:
    """Parse up to the first line that is not plain. `data` ends with a newline.

    Returns that line's position, the rows filled, and the size of their words in `spelled`.
    """
    one, rows, size = np.uint64(1), 0, 0
    while start < len(data):
        at = np.uint64(start)  # unsigned, which spares a test for negative indexes
        while data[at] > 32:
            at += one
        length = int(np.int64(at)) - start
        if not 0 < length <= _WORD_BYTES:
            break
        for column in range(vectors.shape[1]):
            if data[at] != 32 and data[at] != 9:
                return start, rows, size
            at += one
            while data[at] == 32:
                at += one
            negative = data[at] == 45
            at += np.uint64(negative)
            whole, digits, exponent = 0, 0, 0
            while 48 <= data[at] <= 57:
                whole, digits, at = whole * 10 + (data[at] - 48), digits + 1, at + one
            if digits > 17:
                return start, rows, size
            if data[at] == 46:
                at += one
                while 48 <= data[at] <= 57:
                    if whole < 10**17:  # later digits lie far below float32's precision
                        whole, exponent = whole * 10 + (data[at] - 48), exponent - 1
                    digits, at = digits + 1, at + one
            if data[at] | 32 == 101:
                sign = -1 if data[at + one] == 45 else 1
                at += np.uint64(2 if data[at + one] == 45 or data[at + one] == 43 else 1)
                power, digits = 0, digits if 48 <= data[at] <= 57 else 0
                while 48 <= data[at] <= 57 and power < 1000:
                    power, at = power * 10 + (data[at] - 48), at + one
                exponent += sign * power
            if digits == 0 or abs(exponent) >= len(powers):
                return start, rows, size
            value = whole / powers[-exponent] if exponent < 0 else whole * powers[exponent]
            vectors[rows, column] = value * (1 - 2 * negative)
        while data[at] == 32 or data[at] == 9 or data[at] == 13:
            at += one
        if data[at] != 10:
            break
        for offset in range(length):
            spelled[size + offset] = data[start + offset]
        spelled[size + length] = 10
        start, rows, size = int(np.int64(at)) + 1, rows + 1, size + length + 1
    return start, rows, size
