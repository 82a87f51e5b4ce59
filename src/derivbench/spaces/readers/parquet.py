"""Parquet: a column of words, and one column of lists or a column per dimension."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.io.rows import is_parquet
from derivbench.spaces.readers.arrays import from_batches
from derivbench.spaces.readers.chunk import BYTES, Chunk
from derivbench.spaces.readers.contract import VectorFile, reader


@reader("parquet", recognises=lambda file: is_parquet(file.head))
def read(file: VectorFile) -> Iterator[Chunk]:
    import pyarrow.parquet as pq

    path = _unpacked(file)
    try:
        table = pq.ParquetFile(path, buffer_size=BYTES, pre_buffer=False)
        limits.check_shape(file.path, table.metadata.num_rows, 1)
        yield from from_batches(file.path, table.iter_batches(2048))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"{file.path}: not a usable Parquet file ({reason})") from None


def _unpacked(file: VectorFile) -> Path:
    """Parquet is read from its end, so a packed one needs a copy on disk."""
    head = file.stream.peek()
    with open(file.path, "rb") as raw:
        if raw.read(len(head)) == head:
            return file.path
    return next(file.extracted(lambda name: name in file.names).iterdir())
