"""The file of ranks that one job writes: a row per pair, method and scaling."""

from collections.abc import Iterable, Iterator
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
    """One table for each pass."""
    base = pairs["base"].cast(pa.large_string()).combine_chunks()
    derived = pairs["derived"].cast(pa.large_string()).combine_chunks()
    arrow = pa.scalar(" → ", pa.large_string())
    spelled = pc.binary_join_element_wise(base, derived, arrow).take(items.pair)
    search = retrieve
    if (pairs.schema.metadata or {}).get(b"protocol") == b"vecto":
        search = retrieve_without_examples  # type: ignore[assignment]
    for tasks in passes(folds):
        yield _table(space, items, spelled, list(search(searcher, items, tasks, skips)))


def _table(
    space: Space, items: Items, spelled: pa.Array, found: list[tuple[Task, Rankings]]
) -> pa.Table:
    """`spelled` holds each item as "base → derived"."""
    blocks = [(task, *scaled) for task, rankings in found for scaled in rankings.items()]
    if not blocks:
        return SCHEMA.empty_table()
    tasks, scalings, rankings = zip(*blocks, strict=True)
    sizes = [len(task.items) for task in tasks]
    block_of_row = np.repeat(np.arange(len(blocks)), sizes)
    cosines = [each for task, by_name in found for each in _cosines(space, items, task, by_name)]
    exemplars = [
        np.empty((len(task.items), 0), int) if task.exemplars is None else task.exemplars
        for task in tasks
    ]
    columns = [
        items.pair[np.concatenate([task.items for task in tasks])],
        pa.array([task.method for task in tasks]).take(block_of_row),
        pa.array(scalings).take(block_of_row),
        np.concatenate([ranking.ranks for ranking in rankings]),
        pa.array(np.concatenate(cosines), from_pandas=True),  # NaN becomes null
        _lists(space.words, [ranking.rows for ranking in rankings]),
        _lists(spelled, exemplars),
    ]
    return pa.table(columns, schema=SCHEMA)


def _cosines(space: Space, items: Items, task: Task, scalings: Iterable[str]) -> list[np.ndarray]:
    """Between each prediction and its nearest answer, for each scaling."""
    scoring = task.scoring
    if scoring.combine or scoring.rerank or scoring.view:  # no prediction in the space itself
        return [np.full(len(task.items), np.nan) for _ in scalings]

    def nearest(queries: np.ndarray) -> np.ndarray:
        return cosines_at(queries, space.geometry.unit, items.answers[task.items]).max(axis=1)

    plain = nearest(scoring.queries)
    scaled = plain if scoring.when_scaled is None else nearest(scoring.when_scaled)
    return [plain if name == "none" else scaled for name in scalings]


def _lists(words: pa.Array, blocks: list[np.ndarray]) -> pa.Array:
    """One list of words for each line of the blocks, in which -1 stands for no word."""
    places = np.concatenate([block.ravel() for block in blocks])
    widths = np.repeat([block.shape[1] for block in blocks], [len(block) for block in blocks])
    present = places >= 0
    offsets = np.append(0, present.cumsum())[np.append(0, widths.cumsum())].astype(np.int32)
    return pa.ListArray.from_arrays(offsets, words.take(places[present]))


def write(tables: Iterable[pa.Table], path: Path) -> None:
    with atomic.replacing(path) as draft, pq.ParquetWriter(draft, SCHEMA) as writer:
        for table in tables:
            writer.write_table(table.combine_chunks(), row_group_size=1 << 15)
