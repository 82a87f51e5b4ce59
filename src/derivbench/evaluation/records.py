"""The file of ranks that one job writes: a row per pair, method and scaling."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from derivbench.evaluation.retrieval import Skips, passes, retrieve
from derivbench.evaluation.training import Items, Task
from derivbench.io import atomic
from derivbench.search.cosine import cosines_at
from derivbench.search.searcher import Searcher
from derivbench.spaces.space import Space

WORDS = pa.list_(pa.large_string())
SCHEMA = pa.schema(
    [
        ("pair", pa.int64()),
        ("method", pa.string()),
        ("scaling", pa.string()),
        ("rank", pa.int64()),
        ("cosine", pa.float64()),
        ("neighbors", WORDS),
        ("exemplars", WORDS),
    ]
)


def ranked(
    space: Space,
    searcher: Searcher,
    pairs: pa.Table,
    items: Items,
    folds: Iterable[list[Task]],
    skips: Skips,
) -> Iterator[pa.Table]:
    """One table for each fold."""
    arrow = pa.scalar(" → ", pa.large_string())
    words = (pairs[name].cast(pa.large_string()).combine_chunks() for name in ("base", "derived"))
    spelled = pc.binary_join_element_wise(*words, arrow).take(items.pair)
    for tasks in folds:
        batches = []
        for task, rankings in chain.from_iterable(
            retrieve(searcher, items, some, skips) for some in passes(tasks)
        ):
            count, scoring = len(task.items), task.scoring
            cosine = pa.nulls(count, pa.float64())
            if not scoring.combine and not scoring.rerank:
                answers = items.answers[task.items]
                cosine = cosines_at(scoring.queries, space.geometry.unit, answers).max(axis=1)
            shown = np.empty((count, 0), int) if task.exemplars is None else task.exemplars
            exemplars = _lists(spelled, shown)
            for name, ranking in rankings.items():
                columns = [
                    items.pair[task.items],
                    pa.repeat(task.method, count),
                    pa.repeat(name, count),
                    ranking.ranks,
                    cosine,
                    _lists(space.words, ranking.rows),
                    exemplars,
                ]
                batches.append(pa.record_batch(columns, schema=SCHEMA))
        yield pa.Table.from_batches(batches, SCHEMA)


def _lists(words: pa.Array, places: np.ndarray) -> pa.Array:
    offsets = np.r_[0, (places >= 0).sum(axis=1).cumsum()].astype(np.int32)
    return pa.ListArray.from_arrays(offsets, words.take(places[places >= 0]))


def write(tables: Iterable[pa.Table], path: Path) -> None:
    with atomic.replacing(path) as draft, pq.ParquetWriter(draft, SCHEMA) as writer:
        for table in tables:
            writer.write_table(table.combine_chunks(), row_group_size=1 << 15)
