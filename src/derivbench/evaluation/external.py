"""Vectors that were predicted elsewhere, on exported folds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from derivbench.config.errors import InputError
from derivbench.evaluation.training import Items, Task
from derivbench.methods.contract import Scoring, Vectors
from derivbench.spaces.unit import to_unit

COLUMNS = ["pattern", "base", "fold", "vector"]


def tasks(
    name: str, source: Any, pairs: pa.Table, items: Items, space: Vectors
) -> Iterator[list[Task]]:
    """The fold is part of the key, so that predictions made on other folds are refused."""
    import pandas as pd

    from derivbench.datasets.tables import clean

    label = source if isinstance(source, Path) else name
    try:
        frame = pd.read_parquet(source) if isinstance(source, Path) else source
    except (OSError, ValueError) as error:
        raise InputError(f"{label}: not a readable Parquet file ({error})") from None
    frame = frame.rename(columns=lambda column: clean(column).lower())
    if not set(COLUMNS) <= set(frame.columns):
        raise InputError(f"{label}: needs the columns {', '.join(COLUMNS)}")
    given: dict[tuple[str, ...], np.ndarray] = {}
    for *key, vector in frame[COLUMNS].itertuples(index=False):
        if not np.array_equal(
            given.setdefault(tuple(map(clean, key)), vector), vector, equal_nan=False
        ):
            raise InputError(
                f"{label}: NaN, or two different vectors, for {' '.join(map(str, key))}"
            )
    listed, size = pairs.select(COLUMNS[:3]).to_pylist(), space.unit.shape[1]

    def vector_of(item: int) -> np.ndarray:
        pattern, base, fold = key = tuple(map(clean, listed[items.pair[item]].values()))
        if key not in given:
            raise InputError(
                f"{label}: no vector for {pattern} {base} in fold {fold}; was it made on the "
                "folds that this run exports?"
            )
        if np.shape(given[key]) != (size,) or not np.isfinite(given[key]).all():
            raise InputError(
                f"{label}: the vector for {pattern} {base} is not {size} finite numbers"
            )
        return given[key]

    groups = space.geometry.groups[items.answers[:, 0]]
    for fold, group in sorted({(f, g) for f, g in zip(items.fold, groups, strict=True) if f >= 0}):
        chosen = np.flatnonzero((items.fold == fold) & (groups == group))
        queries = to_unit(np.array([vector_of(item) for item in chosen.tolist()]))[0]
        yield [Task(name, chosen, Scoring(queries), None, None)]
