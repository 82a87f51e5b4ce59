"""word2vec binary: a text header, then each word, a space and its float32 values."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from derivbench import atomic, limits
from derivbench.errors import InputError
from derivbench.spaces.readers.chunk import BYTES, Chunk, check_count
from derivbench.spaces.readers.text import HEADER


def read(path: Path, stream: io.BufferedReader, threads: int) -> Iterator[Chunk]:
    header = HEADER.fullmatch(stream.readline(100))
    if not header:
        raise InputError(f"{path}, line 1: expected the numbers of words and of dimensions")
    claimed, dimensions = int(header[1]), int(header[2])
    limits.check_shape(path, claimed, dimensions)
    size, found, rest = 4 * dimensions, 0, b""
    while len(block := rest + stream.read(BYTES)) > len(rest):
        words, starts, at, last = [], [], 0, len(block) - size
        while 0 <= (gap := block.find(b" ", at, at + limits.WORD_BYTES)) < last:
            words.append(block[at:gap].lstrip(b"\r\n").decode(errors="replace"))
            starts.append(gap + 1)
            at = gap + 1 + size
        found, rest = found + len(words), block[at:]
        if len(rest) > limits.WORD_BYTES + size:
            raise InputError(f"{path}, vector {found + 1}: no word starts here; it is damaged")
        if found > claimed:
            check_count(path, claimed, found, f"vector {claimed + 2}")
        if words:
            windows = np.lib.stride_tricks.sliding_window_view(np.frombuffer(block, np.uint8), size)
            yield Chunk(words, windows[starts].view("<f4"))
    if rest.strip():
        raise InputError(f"{path}, vector {found + 1}: the file is cut off, so get it again")
    check_count(path, claimed, found, f"vector {found}")


def write(path: Path, words: Sequence[str], vectors: np.ndarray) -> None:
    with atomic.replacing(path) as draft, open(draft, "wb") as file:
        file.write(b"%d %d\n" % vectors.shape)
        for word, vector in zip(words, vectors, strict=True):
            file.write(b"%s %s\n" % (word.encode(), vector.astype("<f4").tobytes()))
