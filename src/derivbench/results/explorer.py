"""The data behind the report's explorer, packed small."""

import base64
import gzip
import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from derivbench.datasets.reading import KEY
from derivbench.results.figures import own
from derivbench.results.folder import Results
from derivbench.results.run import Experiment

ROWS = 170_000
"""Predictions that one page holds, under 10 MB. Beyond that, it shows an even sample of bases."""


def packed(results: Results) -> list[dict[str, str]]:
    share = min(ROWS / results.scores["pairs"].sum(), 1)
    return [
        {
            "label": results.run.label(experiment.dataset, experiment.space),
            "data": _text(_data(results, experiment, share)),
        }
        for experiment in results.run.experiments
    ]


def _text(data: dict[str, Any]) -> str:
    """Each Arrow column becomes Python lists only for as long as it is written."""
    written = json.dumps(data, separators=(",", ":"), default=lambda column: column.to_pylist())
    return base64.b64encode(gzip.compress(written.encode(), 3, mtime=0)).decode()


def _data(results: Results, experiment: Experiment, share: float) -> dict[str, Any]:
    file, scores = results.folder / "predictions.parquet", own(results.scores, experiment)
    chosen = (pc.field("dataset") == experiment.dataset) & (pc.field("space") == experiment.space)
    if share < 1:
        bases = pq.read_table(file, columns=["base"], filters=chosen)["base"].unique().sort()
        chosen &= pc.field("base").isin(bases.take(np.arange(0, len(bases), 1 / share).astype(int)))
    columns = [*KEY, "method", "scaling", "rank", "neighbors", "exemplars"]
    parts = [
        pa.Table.from_batches([b]).filter(chosen)
        for b in pq.ParquetFile(file).iter_batches(8192, columns=["dataset", "space", *columns])
    ]
    table = pa.concat_tables(parts).sort_by([(name, "ascending") for name in KEY])
    words: dict[str, int] = {}

    def numbered(lists: pa.ChunkedArray) -> pa.Array:
        whole = lists.combine_chunks()
        coded = whole.flatten().dictionary_encode()
        known = np.array(
            [words.setdefault(w, len(words)) for w in coded.dictionary.to_pylist()], int
        )
        return pa.ListArray.from_arrays(whole.offsets, known[coded.indices])

    configurations = []
    for method, scaling in zip(scores["method"], scores["scaling"], strict=True):
        rows = table.filter((pc.field("method") == method) & (pc.field("scaling") == scaling))
        configurations.append(
            {"method": method, "scaling": scaling, "ranks": rows["rank"]}
            | {name: numbered(rows[name]) for name in ("neighbors", "exemplars")}
        )
    return {
        "pairs": list(zip(*(rows[name].to_pylist() for name in KEY), strict=True)),
        "total": int(scores["pairs"].iloc[0]),
        "words": list(words),
        "configurations": configurations,
    }
