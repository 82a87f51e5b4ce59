"""Vectors that are already in memory: gensim's objects, data frames and Arrow's batches."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from derivbench.config.errors import InputError
from derivbench.spaces.readers.chunk import Chunk, check_matrix, from_matrix


def from_object(vectors: Any) -> Iterator[Chunk]:
    """Gensim's KeyedVectors or a model, or a data frame with the words as a column or index."""
    vectors = vectors if hasattr(vectors, "columns") else getattr(vectors, "wv", vectors)
    if hasattr(type(vectors), "key_to_index") or "key_to_index" in getattr(vectors, "__dict__", ()):
        keys = sorted(vectors.key_to_index.items(), key=lambda item: item[1])
        rows = np.array([row for _, row in keys])
        return from_matrix("the vectors", [str(key) for key, _ in keys], vectors.vectors, rows)
    if hasattr(vectors, "columns") and hasattr(vectors, "index"):
        frame = vectors.rename(columns=str)
        try:
            table = pa.Table.from_pandas(frame, preserve_index=frame.index.dtype.kind == "O")
        except (pa.ArrowException, ValueError) as error:
            raise InputError(f"the vectors: not a table of words and numbers ({error})") from None
        return from_batches("the vectors", table.to_batches(2048))
    kind = type(vectors).__name__
    raise InputError(f"vectors must be a path, KeyedVectors or a data frame, not {kind}")


def from_batches(source: object, batches: Any) -> Iterator[Chunk]:
    """One text column, and either one column of lists or one column per dimension."""
    done, width = 0, None
    for batch in batches:
        if not len(batch):
            continue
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
