"""word2vec binary: a text header, then each word, a space and its float32 values."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from derivbench.compute.compiled import address, allocation_free, copy_bytes, kernel
from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.io import atomic
from derivbench.spaces.readers.chunk import BYTES, Chunk, check_count
from derivbench.spaces.readers.contract import VectorFile, reader
from derivbench.spaces.readers.layouts import HEADER
from derivbench.spaces.readers.plain_lines import NUMBER

_WORD_BYTES = limits.WORD_BYTES
_PHRASE_BYTES = 1000
"""How far past its first space a word may go on."""
_ORDINARY, _MOST_ABSURD = 12, 50


def _has_bytes_after_its_header(file: VectorFile) -> bool:
    header = HEADER.match(file.head)
    if not header:
        return False
    fields = file.head[header.end() :].partition(b"\n")[0].split()
    is_text = sum(bool(NUMBER.fullmatch(field)) for field in fields) >= int(header[2])
    has_controls = re.search(rb"[\0-\x08\x0e-\x19\x1b-\x1f]", file.head)
    return not is_text and (".bin" in file.path.suffixes or bool(has_controls))


@reader("binary", recognises=_has_bytes_after_its_header, settings=("encoding",))
def read(file: VectorFile) -> Iterator[Chunk]:
    path, stream = file.path, file.stream
    header = HEADER.fullmatch(stream.readline(100))
    if not header:
        raise InputError(f"{path}, line 1: expected the numbers of words and of dimensions")
    claimed, dimensions = int(header[1]), int(header[2])
    limits.check_shape(path, claimed, dimensions)
    size = 4 * dimensions
    longest = _WORD_BYTES + _PHRASE_BYTES + size + 3
    block = np.empty(BYTES + longest, np.uint8)
    found = 0
    rest = b""  # a record that the last block held only in part
    at_end = False
    while not at_end:
        block[: len(rest)] = np.frombuffer(rest, np.uint8)
        count = stream.readinto(block[len(rest) : len(rest) + BYTES].data)
        at_end = not count
        data = block[: len(rest) + count]
        vectors, spelled, end = _records(data, size, at_end)
        words = file.decode(spelled.tobytes()).split("\0")[:-1]
        rest = data[end:].tobytes()
        if len(words) != len(vectors):
            raise InputError(
                f"{path}, after vector {found}: values stand where a word should. The file is "
                "damaged, or is not of float32, or its header has the wrong dimensions"
            )
        found += len(words)
        if len(rest) > longest:
            raise InputError(f"{path}, vector {found + 1}: no word starts here; it is damaged")
        if found > claimed:
            check_count(path, claimed, found, f"vector {claimed + 2}")
        if words:
            yield Chunk(words, vectors.view("<f4"))
    if rest.strip():
        raise InputError(f"{path}, vector {found + 1}: the file is cut off, so get it again")
    check_count(path, claimed, found, f"vector {found}")


@kernel
def _records(data: np.ndarray, size: int, at_end: bool) -> tuple[np.ndarray, np.ndarray, int]:
    """The whole records' vectors as bytes, their words with a zero after each, and their end."""
    vectors = np.empty((len(data) // size, size), np.uint8)
    spelled = np.empty(len(data), np.uint8)
    last_start = len(data) - size - 1 - (0 if at_end else _PHRASE_BYTES)
    start = rows = length = 0
    while True:
        space = start
        latest = min(start + _WORD_BYTES, last_start)
        while space <= latest and data[space] != 32:
            space += 1
        if space > latest:
            return vectors[:rows], spelled[:length], start
        space = _end_of_phrase(data, space, size)
        start += data[start] == 13  # some writers end each record with a line break
        start += data[start] == 10
        copy_bytes(address(spelled, length), address(data, start), space - start)
        copy_bytes(address(vectors, rows), address(data, space + 1), size)
        length += space - start + 1
        spelled[length - 1] = 0
        start = space + 1 + size
        rows += 1


@allocation_free
def _end_of_phrase(data: np.ndarray, first: int, size: int) -> int:
    """The space before the vector. The format has no way to mark a space inside a word, but
    gensim writes them; a vector read from the wrong one holds absurd numbers."""
    best, least = first, _MOST_ABSURD
    for at in range(first + 1, min(first + _PHRASE_BYTES, len(data) - size - 1) + 1):
        if data[at] < 32:  # no longer text, which nearly all vectors show within a few bytes
            break
        if data[at] == 32:
            if best == first:
                least = min(least, _absurdity(data, first + 1, size))
            if least <= _ORDINARY:
                break
            absurdity = _absurdity(data, at + 1, size)
            if absurdity < least:
                best = at
                least = absurdity
    return best


@allocation_free
def _absurdity(data: np.ndarray, start: int, size: int) -> int:
    """By how many powers of two the most extreme value, other than zero, is off from 0.1."""
    worst = 0
    for at in range(start, start + size, 4):
        exponent = int(data[at + 3] & 127) * 2 + int(data[at + 2] >> 7)
        if exponent or data[at] or data[at + 1] or data[at + 2]:
            worst = max(worst, abs(exponent - 124))
    return worst


def write(path: Path, words: Sequence[str], vectors: np.ndarray) -> None:
    with atomic.replacing(path) as draft, open(draft, "wb") as file:
        file.write(b"%d %d\n" % vectors.shape)
        for word, vector in zip(words, vectors, strict=True):
            file.write(b"%s %s\n" % (word.encode(), vector.astype("<f4").tobytes()))
