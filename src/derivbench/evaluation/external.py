"""Vectors that were predicted elsewhere, on exported folds."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from derivbench.config.errors import InputError
from derivbench.evaluation.training import Items, Task
from derivbench.io.rows import clean
from derivbench.methods.contract import Scoring, Vectors
from derivbench.spaces.unit import to_unit

COLUMNS = ["pattern", "base", "fold", "vector"]


def tasks(
    name: str, source: Any, pairs: pa.Table, items: Items, space: Vectors
) -> Iterator[list[Task]]:
    """The fold is part of the key, so that predictions made on other folds are refused."""
    label = source if isinstance(source, Path) else name
    given = _read(source, label)
    listed = pairs.select(COLUMNS[:3]).to_pylist()
    size = space.unit.shape[1]

    def vector_of(item: int) -> np.ndarray:
        key = _key(listed[items.pair[item]].values())
        pattern, base, fold = key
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
    for fold in items.folds():
        tested = items.fold == fold
        for group in np.unique(groups[tested]):
            chosen = np.flatnonzero(tested & (groups == group))
            queries, _ = to_unit(np.array([vector_of(item) for item in chosen.tolist()]))
            yield [Task(name, chosen, Scoring(queries), None)]


def _key(cells: Iterable[Any]) -> tuple[str, ...]:
    return tuple(map(clean, cells))


def _read(source: Any, label: object) -> dict[tuple[str, ...], np.ndarray]:
    """The vectors of a Parquet file or a data frame, by pattern, base and fold."""
    import pandas as pd

    try:
        frame = pd.read_parquet(source) if isinstance(source, Path) else source
    except (OSError, ValueError) as error:
        raise InputError(f"{label}: not a readable Parquet file ({error})") from None
    frame = frame.set_axis([column.lower() for column in _key(frame.columns)], axis=1)
    if not set(COLUMNS) <= set(frame.columns):
        raise InputError(f"{label}: needs the columns {', '.join(COLUMNS)}")
    given: dict[tuple[str, ...], np.ndarray] = {}
    for *cells, vector in frame[COLUMNS].itertuples(index=False):
        key = _key(cells)
        first = given.setdefault(key, vector)
        if not np.array_equal(first, vector):
            raise InputError(f"{label}: NaN, or two different vectors, for {' '.join(key)}")
    return given
