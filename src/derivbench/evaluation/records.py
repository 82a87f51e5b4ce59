"""The file of ranks that one job writes: a row per pair, method and scaling."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from derivbench.evaluation.exclusion import retrieve_without_examples
from derivbench.evaluation.retrieval import Rankings, Skips, passes, retrieve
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
    base = pairs["base"].cast(pa.large_string()).combine_chunks()
    derived = pairs["derived"].cast(pa.large_string()).combine_chunks()
    arrow = pa.scalar(" → ", pa.large_string())
    spelled = pc.binary_join_element_wise(base, derived, arrow).take(items.pair)
    search = retrieve
    if (pairs.schema.metadata or {}).get(b"protocol") == b"vecto":
        search = retrieve_without_examples  # type: ignore[assignment]
        folds = [list(chain.from_iterable(folds))]  # each is too small for a pass of its own
    for tasks in folds:
        batches: list[pa.RecordBatch] = []
        for some_tasks in passes(tasks):
            for task, rankings in search(searcher, items, some_tasks, skips):
                batches += _batches(space, items, spelled, task, rankings)
        yield pa.Table.from_batches(batches, SCHEMA)


def _batches(
    space: Space, items: Items, spelled: pa.Array, task: Task, rankings: Rankings
) -> Iterator[pa.RecordBatch]:
    """One for each scaling. `spelled` holds each item as "base → derived"."""
    count, scoring = len(task.items), task.scoring
    answers = items.answers[task.items]
    exemplars = np.empty((count, 0), int) if task.exemplars is None else task.exemplars
    spelled_exemplars = _lists(spelled, exemplars)
    for scaling, ranking in rankings.items():
        if scoring.combine or scoring.rerank or scoring.view:  # no prediction in the space itself
            cosine = pa.nulls(count, pa.float64())
        else:
            queries = scoring.queries_for(scaling)
            cosine = cosines_at(queries, space.geometry.unit, answers).max(axis=1)
        columns = [
            items.pair[task.items],
            pa.repeat(task.method, count),
            pa.repeat(scaling, count),
            ranking.ranks,
            cosine,
            _lists(space.words, ranking.rows),
            spelled_exemplars,
        ]
        yield pa.record_batch(columns, schema=SCHEMA)


def _lists(words: pa.Array, places: np.ndarray) -> pa.Array:
    """One list of words for each line of `places`, in which -1 stands for no word."""
    present = places >= 0
    offsets = np.append(0, present.sum(axis=1).cumsum()).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, words.take(places[present]))


def write(tables: Iterable[pa.Table], path: Path) -> None:
    with atomic.replacing(path) as draft, pq.ParquetWriter(draft, SCHEMA) as writer:
        for table in tables:
            writer.write_table(table.combine_chunks(), row_group_size=1 << 15)
