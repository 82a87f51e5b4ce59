"""fastText's .bin models. A word's vector is the mean of its own row and its n-grams' rows."""

import struct
import tempfile
from collections.abc import Iterator

import numpy as np

from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.spaces.readers import subwords
from derivbench.spaces.readers.chunk import BYTES, Chunk, spans
from derivbench.spaces.readers.contract import VectorFile, reader

MAGIC = struct.pack("<i", 793712314)


@reader("fasttext", recognises=lambda file: file.head.startswith(MAGIC))
def read(file: VectorFile) -> Iterator[Chunk]:
    """Gensim's loader would hold both of the model's matrices, five times the space's size."""
    from gensim.models.fasttext import ft_ngram_hashes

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
    words: list[str] = []
    for _ in range(entries):
        word = b""
        while (letter := stream.read(1)) not in (b"\0", b"") and len(word) <= limits.WORD_BYTES:
            word += letter
        if letter not in (b"\0", b""):
            raise InputError(f"{path}, word {len(words) + 1}: far too long; the file is damaged")
        words.append(word.decode(errors="replace"))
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

        def parts(row: int) -> list[int]:
            if not longest or words[row] == "</s>":
                return [row]
            hashes = ft_ngram_hashes(words[row], shortest, longest, buckets)
            return [row, *(count + bucket for bucket in hashes)]

        for span in spans(count, dimensions):
            rows = [parts(row) for row in range(span.start, span.stop)]
            yield Chunk(words[span], subwords.means(table, rows))
