"""fastText's .bin models. A word's vector is the mean of its own row and its n-grams' rows."""

import struct
import tempfile
from collections.abc import Iterator

import numpy as np

from derivbench.compute.compiled import kernel
from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.spaces.readers.chunk import BYTES, Chunk, spans
from derivbench.spaces.readers.contract import VectorFile, reader

MAGIC = struct.pack("<i", 793712314)


@reader("fasttext", recognises=lambda file: file.head.startswith(MAGIC))
def read(file: VectorFile) -> Iterator[Chunk]:
    """Gensim's loader would hold both of the model's matrices, five times the space's size."""
    path, stream = file.path, file.stream

    def take(layout: str) -> tuple[int, ...]:
        data = stream.read(struct.calcsize(layout))
        if len(data) < struct.calcsize(layout):
            raise EOFError("it ends inside the vocabulary")
        return struct.unpack(layout, data)

    if stream.read(4) != MAGIC:
        raise InputError(f"{path}: not a fastText model, or one from before 2017")
    version, dimensions, *_, kind, buckets, shortest, longest, _, _ = take("<13id")
    entries, count, _, _, pruned = take("<3i2q")
    limits.check_shape(path, max(entries, count + buckets), dimensions)
    if not (0 <= shortest <= 1000 and 0 <= longest <= 1000):
        raise InputError(f"{path}: its n-grams have impossible lengths; the file is damaged")
    if not buckets or (version == 11 and kind == 3):
        longest = 0
    words: list[bytes] = []
    for _ in range(entries):
        word = b""
        while (letter := stream.read(1)) not in (b"\0", b"") and len(word) <= limits.WORD_BYTES:
            word += letter
        if letter not in (b"\0", b""):
            raise InputError(f"{path}, word {len(words) + 1}: far too long; the file is damaged")
        words.append(word)
        take("<qb")
    if pruned > 0 or take("<?")[0]:
        raise InputError(f"{path}: a quantized model; use the full .bin or the .vec file")
    shape = take("<2q")
    if shape != (count + buckets, dimensions) or not 0 < count <= entries or buckets < 0:
        raise InputError(f"{path}: its matrix does not fit its vocabulary; the file is damaged")
    with tempfile.TemporaryFile() as copy:
        while left := 4 * shape[0] * dimensions - copy.tell():
            if not copy.write(stream.read(min(left, BYTES))):
                raise EOFError("it ends inside the vectors")
        copy.flush()
        table = np.memmap(copy, "<f4", "r", shape=shape)
        for span in spans(count, dimensions):
            # The end-of-sentence word has no n-grams.
            marked = [b"" if word == b"</s>" else b"<%s>" % word for word in words[span]]
            data = np.frombuffer(b"".join(marked), np.uint8)
            ends = np.cumsum([len(word) for word in marked])
            vectors = np.array(table[span])
            _average_with_ngrams(vectors, data, ends, np.asarray(table[count:]), shortest, longest)
            yield Chunk([word.decode(errors="replace") for word in words[span]], vectors)


@kernel
def _average_with_ngrams(
    vectors: np.ndarray,
    data: np.ndarray,
    ends: np.ndarray,
    buckets: np.ndarray,
    shortest: int,
    longest: int,
) -> None:
    """An n-gram of UTF-8 characters finds its bucket by FNV-1a, with each byte taken as signed."""
    start = 0
    for row, end in enumerate(ends):
        terms = 1
        for first in range(start, end):
            if data[first] & 0xC0 == 0x80:  # inside a character
                continue
            state, length = 2166136261, 0
            for at in range(first, end):
                state = ((state ^ int(np.int8(data[at]))) * 16777619) & 0xFFFFFFFF
                if at + 1 < end and data[at + 1] & 0xC0 == 0x80:
                    continue
                length += 1
                if length > longest:
                    break
                is_bare_mark = length == 1 and (first == start or at + 1 == end)
                if length >= shortest and not is_bare_mark:
                    vectors[row] += buckets[state % len(buckets)]
                    terms += 1
        vectors[row] /= np.float32(terms)
        start = end
