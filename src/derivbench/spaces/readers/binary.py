"""word2vec binary: a text header, then each word, a space and its float32 values."""

import io
import re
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
    # One match for each whole record. The second branch takes whatever is left in one go.
    record = re.compile(rb"(?s)([^ ]{0,%d}+ ).{%d}|.+" % (limits.WORD_BYTES, size))
    while len(block := rest + stream.read(BYTES)) > len(rest):
        heads = list(filter(None, record.findall(block)))
        ends = np.cumsum(np.fromiter(map(len, heads), np.int64, len(heads)) + size)
        spelled = (b" " + b"".join(heads)).replace(b" \r", b" ").replace(b" \n", b" ")
        words, starts = spelled.decode(errors="replace").split(" ")[1:-1], ends - size
        found, rest = found + len(words), block[ends[-1] if words else 0 :]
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
