"""word2vec text, fastText .vec and GloVe: a word and its values on each line."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from derivbench.compute import cpus
from derivbench.compute.compiled import frozen, kernel
from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.spaces.readers.chunk import BYTES, Chunk, check_count

HEADER = re.compile(rb"[ \t]*(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*\n")
NUMBER = re.compile(rb"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.I)
_POWERS = np.array([float(10**exponent) for exponent in range(61)])


class _Parsed(NamedTuple):
    chunk: Chunk
    lines: int
    problem: str | None  # with the line after the first `lines`


def read(path: Path, stream: io.BufferedReader, threads: int) -> Iterator[Chunk]:
    first, line = stream.readline(limits.LINE_BYTES).removeprefix(codecs.BOM_UTF8), 1
    while first and not first.strip():
        first, line = stream.readline(limits.LINE_BYTES), line + 1
    if first.rstrip().count(b"\r") > 1:
        raise InputError(f"{path}: its lines end in CR alone; save it with LF or CRLF")
    if header := HEADER.fullmatch(first):
        claimed, dimensions, first, line = int(header[1]), int(header[2]), b"", line + 1
    else:
        claimed, dimensions = None, _count_values(path, first, line, stream)
    limits.check_shape(path, claimed or 0, dimensions)
    found, ending = 0, b"\n"

    def blocks(start: bytes) -> Iterator[bytes]:
        nonlocal ending
        while block := b"".join(
            [start, stream.read(BYTES), stream.readline(limits.LINE_BYTES + 1)]
        ):
            start, ending = b"", block[-1:]
            yield block

    for parsed in cpus.in_order(partial(_parse, dimensions), blocks(first), min(threads, 8)):
        line += parsed.lines
        found += len(parsed.chunk.words)
        if parsed.problem:
            raise InputError(f"{path}, line {line}: {parsed.problem}")
        if claimed is not None and found > claimed:
            check_count(path, claimed, found, f"line {claimed + 3}")
        yield parsed.chunk
    if claimed is not None:
        # One row short is forgiven only if the last line is whole.
        check_count(path, claimed, found, f"line {line - 1}")
        if found < claimed and ending != b"\n":
            raise InputError(f"{path}, line {line - 1}: the file is cut off, so get it again")


def _count_values(path: Path, first: bytes, number: int, stream: io.BufferedReader) -> int:
    """Without a header, the first line decides, unless the next ones show its word has a space."""
    counts = []
    for line in [first, *stream.peek().split(b"\n")[:-1][:8]]:
        fields = line.split()[:0:-1]
        counts.append(
            next((i for i, f in enumerate(fields) if not NUMBER.fullmatch(f)), len(fields))
        )
    if not counts[0]:
        raise InputError(
            f"{path}, line {number}: expected a word and numbers, found {first[:50]!r}"
        )
    later = set(counts[1:]) - {0}
    return counts[0] - 1 if later == {counts[0] - 1} and len(counts) > 2 else counts[0]


def _parse(dimensions: int, block: bytes) -> _Parsed:
    data = frozen(
        np.frombuffer(block if block.endswith(b"\n") else block + b"\n", np.uint8), np.uint8
    )
    # A line that holds its values takes two bytes for each, which bounds the room needed.
    vectors = np.empty((len(data) // (2 * dimensions) + 1, dimensions), np.float32)
    spelled = np.empty(len(data), np.uint8)
    words: list[str] = []
    position = lines = 0
    while position < len(data):
        position, rows, size = _plain_lines(data, position, vectors[len(words) :], spelled, _POWERS)
        words += spelled[:size].tobytes().decode(errors="replace").split("\n")[:rows]
        lines += rows
        if position < len(data):
            end = block.find(b"\n", position) % (len(block) + 1)
            if line := block[position:end].rstrip(b" \t\r\0\x1a"):
                try:
                    word, vectors[len(words)] = _unusual_line(line, dimensions)
                except InputError as problem:
                    return _Parsed(Chunk(words, vectors[: len(words)]), lines, str(problem))
                words.append(word)
            position, lines = end + 1, lines + 1
    return _Parsed(Chunk(words, vectors[: len(words)]), lines, None)


def _unusual_line(line: bytes, dimensions: int) -> tuple[str, np.ndarray]:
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
    if count == dimensions:
        # "Windows 7" is a word. A last part written as finely as the values is one too many.
        coarsest = min(map(_decimals, values))
        for part in word.split()[:0:-1]:
            if not NUMBER.fullmatch(part) or part.isalpha() or _decimals(part) < coarsest:
                break
            count += 1
    if count != dimensions:
        raise InputError(
            f"expected {dimensions} values, found {count}; the file is cut off or damaged"
        )
    if len(word) > limits.WORD_BYTES:
        raise InputError(f"its word is longer than the limit of {limits.WORD_BYTES:,} bytes")
    with np.errstate(over="ignore"):
        return word.decode(errors="replace"), np.array(list(map(float, values)), np.float32)


def _decimals(number: bytes) -> int:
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
