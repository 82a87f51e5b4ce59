"""A matrix saved by NumPy, with its words in a file of their own."""

import tokenize
from collections.abc import Iterator

import numpy as np

from derivbench.config.errors import InputError
from derivbench.spaces.readers.chunk import BYTES, Chunk, check_matrix, from_matrix, spans
from derivbench.spaces.readers.contract import VectorFile, reader


@reader("numpy", recognises=lambda file: file.head.startswith(b"\x93NUMPY"), settings=("words",))
def read(file: VectorFile) -> Iterator[Chunk]:
    path, stream = file.path, file.stream
    if file.settings.words is None:
        raise InputError(
            f"{path}: a NumPy matrix needs `words` (--words), a file with one word per row"
        )
    try:
        old = np.lib.format.read_magic(stream) == (1, 0)
        header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, by_column, kind = header(stream)
        stand_in = np.broadcast_to(np.zeros((), kind), shape)
    except (ValueError, TypeError, SyntaxError, MemoryError, tokenize.TokenError) as error:
        raise InputError(f"{path}: not a usable NumPy matrix ({error})") from None
    check_matrix(path, stand_in)
    words = file.word_list(shape[0]) or []
    if shape[0] != len(words):
        raise InputError(f"{path}: {shape[0]:,} vectors, but {len(words):,} words")

    def take(rows: int) -> np.ndarray:
        size = rows * shape[1] * kind.itemsize
        data = bytearray()
        while len(data) < size:  # in steps, since the header may claim more than there is
            if not (block := stream.read(min(size - len(data), BYTES))):
                raise EOFError("it ends inside the matrix")
            data += block
        return np.frombuffer(data, kind).reshape(rows, shape[1], order="F" if by_column else "C")

    if by_column:
        yield from from_matrix(path, words, take(shape[0]))
    else:
        yield from (Chunk(words[span], take(span.stop - span.start)) for span in spans(*shape))
