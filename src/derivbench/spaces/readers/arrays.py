"""Vectors that are already arrays: NumPy files, Parquet, data frames and gensim's objects."""

import io
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.spaces.readers.chunk import BYTES, Chunk, check_matrix, from_matrix, spans


def read_numpy(path: Path, stream: io.BufferedReader, words: list[str] | None) -> Iterator[Chunk]:
    if words is None:
        raise InputError(f"{path}: a NumPy matrix needs `words`, a file with one word per row")
    try:
        old = np.lib.format.read_magic(stream) == (1, 0)
        header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, by_column, kind = header(stream)
        check_matrix(path, np.broadcast_to(np.zeros((), kind), shape))
    except ValueError as error:
        raise InputError(f"{path}: not a usable NumPy matrix ({error})") from None
    if shape[0] != len(words):
        raise InputError(f"{path}: {shape[0]:,} vectors, but {len(words):,} words")

    def take(rows: int) -> np.ndarray:
        size = rows * shape[1] * kind.itemsize
        if len(data := stream.read(size)) < size:
            raise EOFError("it ends inside the matrix")
        return np.frombuffer(data, kind).reshape(rows, shape[1], order="F" if by_column else "C")

    if by_column:
        yield from from_matrix(path, words, take(shape[0]))
    else:
        yield from (Chunk(words[span], take(span.stop - span.start)) for span in spans(*shape))


def read_parquet(path: Path, file: Any) -> Iterator[Chunk]:
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(file, buffer_size=BYTES, pre_buffer=False)
        limits.check_shape(path, table.metadata.num_rows, 1)
        yield from _from_batches(path, table.iter_batches(2048))
    except pa.ArrowException as error:
        raise InputError(f"{path}: not a usable Parquet file ({error})") from None


def from_object(vectors: Any) -> Iterator[Chunk]:
    """Gensim's KeyedVectors or a model, or a data frame with the words as a column or index."""
    vectors = vectors if hasattr(vectors, "columns") else getattr(vectors, "wv", vectors)
    if hasattr(type(vectors), "key_to_index") or "key_to_index" in getattr(vectors, "__dict__", ()):
        keys = sorted(vectors.key_to_index.items(), key=lambda item: item[1])
        rows = np.array([row for _, row in keys])
        return from_matrix("the vectors", [str(key) for key, _ in keys], vectors.vectors, rows)
    if hasattr(vectors, "columns") and hasattr(vectors, "index"):
        frame = vectors.rename(columns=str)
        table = pa.Table.from_pandas(frame, preserve_index=frame.index.dtype.kind == "O")
        return _from_batches("the vectors", table.to_batches(2048))
    kind = type(vectors).__name__
    raise InputError(f"vectors must be a path, KeyedVectors or a data frame, not {kind}")


def read_gensim(path: Path) -> Iterator[Chunk]:
    from gensim.models import KeyedVectors

    try:
        return from_object(KeyedVectors.load(str(path)))
    except (pickle.UnpicklingError, EOFError, OSError) as error:
        raise InputError(f"{path}: not a whole gensim file ({error})") from None


def _from_batches(source: object, batches: Any) -> Iterator[Chunk]:
    """One text column, and either one column of lists or one column per dimension."""
    done, width = 0, None
    for batch in batches:
        kinds = dict(zip(batch.schema.names, map(str, batch.schema.types), strict=True))
        lists = [name for name, kind in kinds.items() if "list" in kind]
        texts = [name for name, kind in kinds.items() if "string" in kind and name not in lists]
        texts = [name for name in texts if name.lower() == "word"] or texts
        numbers = [
            name
            for name, kind in kinds.items()
            if kind.startswith(("float", "double", "halffloat", "int", "uint"))
            and not name.startswith("__index_level_")
        ]
        mixed = not lists and len({"int" in kinds[name] for name in numbers}) > 1
        if len(texts) != 1 or len(lists) > 1 or not (lists or numbers) or mixed:
            raise InputError(
                f"{source}: expected a `word` column, and either one column of lists or number "
                f"columns of one kind; found {', '.join(list(kinds)[:8])}"
            )
        if lists:
            sizes = batch[lists[0]].value_lengths().fill_null(0).to_numpy()
            width = int(sizes[0]) if width is None else width
            if (sizes != width).any():
                row = int(np.argmax(sizes != width))
                raise InputError(
                    f"{source}, row {done + row + 1}: {sizes[row]} values, not {width}"
                )
            values = batch[lists[0]].flatten().to_numpy(False).reshape(len(batch), width)
        else:
            values = np.column_stack([batch[name].to_numpy(False) for name in numbers])
        check_matrix(source, values)
        done += len(batch)
        yield Chunk([word or "" for word in batch[texts[0]].to_pylist()], values)
