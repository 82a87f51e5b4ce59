"""The data behind the report's explorer, packed small. `page/explorer.js` unpacks it."""

import base64
import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from derivbench.datasets.reading import KEY
from derivbench.results.folder import Results
from derivbench.results.run import Experiment
from derivbench.results.view import rows_of

DEPTH = 10
"""The most predicted words, and exemplars, that are listed for one prediction."""
MOST_LISTED = 2_000_000
"""More listed words than this never fit the page, so they are not even read."""


@dataclass
class Predictions:
    """All that the explorer can show of one dataset in one space."""

    experiment: Experiment
    pairs: pd.DataFrame
    dropped: pd.DataFrame
    configurations: list[tuple[str, str]]
    ranks: np.ndarray  # [pair, configuration]
    lists: np.ndarray  # [neighbors or exemplars, pair, configuration, place]: numbers of words
    words: np.ndarray  # word 0 is empty, and fills the short lists


def pack(results: Results, most_bytes: int) -> list[str]:
    """One text for each experiment.

    To stay within `most_bytes`, the lists of words get shorter first. Only when one word is left
    do the pairs become a sample.
    """
    count = int(results.scores["pairs"].sum())
    depth = int(np.clip(MOST_LISTED // count, 1, DEPTH))
    everything = [_read(results, experiment, depth) for experiment in results.run.experiments]
    step = 1
    while True:
        texts = [_encode(predictions, depth, step) for predictions in everything]
        excess = sum(map(len, texts)) / most_bytes
        if excess <= 1 or step > count:
            return texts
        if depth > 1:
            depth = max(int(depth / excess), 1)
        else:
            step = int(step * excess) + 1


def _read(results: Results, experiment: Experiment, depth: int) -> Predictions:
    scores = rows_of(results.scores, experiment)
    configurations = list(zip(scores["method"], scores["scaling"], strict=True))
    batches = _batches(results, experiment, [*KEY, "method", "scaling", "rank"])
    table = pa.Table.from_batches(list(batches)).to_pandas()
    column = pd.MultiIndex.from_tuples(configurations).get_indexer(
        pd.MultiIndex.from_frame(table[["method", "scaling"]])
    )
    # Two pairs can be spelled alike, if they differ in their part of speech.
    table["repeat"] = table.groupby([*KEY, "method", "scaling"]).cumcount()
    row = table.groupby([*KEY, "repeat"]).ngroup().to_numpy()
    ranks = np.zeros((row.max() + 1, len(configurations)), "<u4")
    ranks[row, column] = table["rank"]
    pairs = table[KEY].iloc[np.unique(row, return_index=True)[1]]

    numbers = {"": 0}
    lists = np.zeros((2, *ranks.shape, depth), "<u4")
    start = 0
    for batch in _batches(results, experiment, ["neighbors", "exemplars"]):
        span = slice(start, start + len(batch))
        lists[0, row[span], column[span]] = _numbered(batch["neighbors"], depth, numbers)
        lists[1, row[span], column[span]] = _numbered(batch["exemplars"], depth, numbers)
        start = span.stop
    dropped = rows_of(results.dropped, experiment)[[*KEY, "reason"]]
    words = np.array(list(numbers), object)
    return Predictions(experiment, pairs, dropped, configurations, ranks, lists, words)


def _batches(
    results: Results, experiment: Experiment, columns: list[str]
) -> Iterator[pa.RecordBatch]:
    """The experiment's predictions in the file's order, a few at a time to save memory."""
    file = pq.ParquetFile(results.folder / "predictions.parquet")
    wanted = (pc.field("dataset") == experiment.dataset) & (pc.field("space") == experiment.space)
    for group in range(file.num_row_groups):
        if file.read_row_group(group, ["dataset", "space"]).filter(wanted).num_rows:
            table = file.read_row_group(group, ["dataset", "space", *columns])
            yield from table.filter(wanted).select(columns).to_batches()


def _numbered(lists: pa.Array, depth: int, numbers: dict[str, int]) -> np.ndarray:
    """The first words of each list as a matrix of numbers. New words join `numbers`."""
    heads = pc.list_slice(lists, 0, depth)
    coded = heads.flatten().dictionary_encode()
    known = [numbers.setdefault(word, len(numbers)) for word in coded.dictionary.to_pylist()]
    lengths = pc.list_value_length(heads).to_numpy()
    matrix = np.zeros((len(lists), depth), "<u4")
    matrix[np.arange(depth) < lengths[:, None]] = np.array(known, int)[coded.indices.to_numpy()]
    return matrix


def _encode(predictions: Predictions, depth: int, step: int) -> str:
    """Every `step`-th pair: the ranks and the lists as 32-bit numbers, after a line of JSON."""
    lists = predictions.lists[:, ::step, :, :depth]
    used = np.zeros(len(predictions.words), bool)
    used[0] = used[lists] = True
    renumbered = (used.cumsum() - 1).astype("<u4")[lists]
    head: dict[str, Any] = {
        "dataset": predictions.experiment.dataset,
        "space": predictions.experiment.space,
        "configurations": predictions.configurations,
        "pairs": predictions.pairs[::step].to_numpy().tolist(),
        "dropped": predictions.dropped[::step].fillna("").to_numpy().tolist(),
        "total": len(predictions.pairs),
        "depth": depth,
        "words": predictions.words[used].tolist(),
    }
    line = json.dumps(head, ensure_ascii=False, separators=(",", ":")) + "\n"
    data = line.encode() + predictions.ranks[::step].tobytes() + renumbered.tobytes()
    return base64.b64encode(gzip.compress(data, 4, mtime=0)).decode()
