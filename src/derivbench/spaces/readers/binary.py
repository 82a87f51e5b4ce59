"""word2vec binary: a text header, then each word, a space and its float32 values."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from derivbench.compute.compiled import address, copy_bytes, kernel
from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.io import atomic
from derivbench.spaces.readers.chunk import BYTES, Chunk, check_count
from derivbench.spaces.readers.text import HEADER


def read(path: Path, stream: io.BufferedReader, threads: int) -> Iterator[Chunk]:
    header = HEADER.fullmatch(stream.readline(100))
    if not header:
        raise InputError(f"{path}, line 1: expected the numbers of words and of dimensions")
    claimed, dimensions = int(header[1]), int(header[2])
    limits.check_shape(path, claimed, dimensions)
    size, found, rest = 4 * dimensions, 0, b""
    block = np.empty(BYTES + limits.WORD_BYTES + size, np.uint8)
    while count := stream.readinto(block[len(rest) : len(rest) + BYTES].data):
        block[: len(rest)] = np.frombuffer(rest, np.uint8)
        data = block[: len(rest) + count]
        vectors, spelled, end = _records(data, size)
        words = spelled.tobytes().decode(errors="replace").split(" ")[:-1]
        found, rest = found + len(words), data[end:].tobytes()
        if len(rest) > limits.WORD_BYTES + size:
            raise InputError(f"{path}, vector {found + 1}: no word starts here; it is damaged")
        if found > claimed:
            check_count(path, claimed, found, f"vector {claimed + 2}")
        if words:
            yield Chunk(words, vectors.view("<f4"))
    if rest.strip():
        raise InputError(f"{path}, vector {found + 1}: the file is cut off, so get it again")
    check_count(path, claimed, found, f"vector {found}")


_WORD_BYTES = limits.WORD_BYTES


@kernel
def _records(data: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The whole records' vectors as bytes, their words with a space after each, and their end."""
    vectors = np.empty((len(data) // size, size), np.uint8)
    spelled = np.empty(len(data), np.uint8)
    start = rows = length = 0
    while True:
        space, latest = start, min(start + _WORD_BYTES, len(data) - size - 1)
        while space <= latest and data[space] != 32:
            space += 1
        if space > latest:
            return vectors[:rows], spelled[:length], start
        start += data[start] == 13  # some writers end each record with a line break
        start += data[start] == 10
        copy_bytes(address(spelled, length), address(data, start), space + 1 - start)
        copy_bytes(address(vectors, rows), address(data, space + 1), size)
        start, rows, length = space + 1 + size, rows + 1, length + space + 1 - start


def write(path: Path, words: Sequence[str], vectors: np.ndarray) -> None:
    with atomic.replacing(path) as draft, open(draft, "wb") as file:
        file.write(b"%d %d\n" % vectors.shape)
        for word, vector in zip(words, vectors, strict=True):
            file.write(b"%s %s\n" % (word.encode(), vector.astype("<f4").tobytes()))
