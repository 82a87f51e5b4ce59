"""Results folders from ranks that a test chooses, so that the right tables are known."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from derivbench.config.spaces import VectorSettings
from derivbench.evaluation.records import SCHEMA
from derivbench.results.folder import Results
from derivbench.results.run import Experiment, Run
from derivbench.results.tabulate import Files, tabulate
from derivbench.spaces.readers.chunk import Chunk
from derivbench.spaces.store import store


def hits(count, total, start=0):
    """Ranks of which `count` in a row are 1, and the others 99."""
    ranks = np.full(total, 99)
    ranks[start : start + count] = 1
    return ranks


def dataset(ranks, patterns="x-", families=None, **columns):
    """`ranks` maps "method scaling" to a rank per pair. Each pair has two words of its own."""
    count = len(next(iter(ranks.values())))
    families = np.arange(count) if families is None else families
    return pd.DataFrame({"pattern": patterns, "family": families} | columns | ranks)


def results(folder, datasets, counts=None, changed=None, **settings):
    """`counts` maps a dataset to the corpus counts of its bases and of its answers.

    `changed` maps a dataset to more fields of its experiment.
    """
    folder.mkdir(exist_ok=True)
    words = [f"{affix}{name}{n}" for name, frame in datasets.items() for affix in ("", "x")
             for n in range(len(frame))]  # fmt: skip
    vectors = np.random.default_rng(0).standard_normal((len(words), 8)).astype(np.float32)
    space = store([Chunk(words, vectors)], folder / "space", VectorSettings(), "planted")
    if counts:
        every = np.concatenate([side for name in datasets for side in counts[name]])
        np.save(space.folder / "counts.npy", every.astype(np.int64))
    files = [_files(folder, name, frame, space) for name, frame in datasets.items()]
    keys = [key.split() for frame in datasets.values() for key in frame if " " in key]
    run = Run(
        experiments=[
            Experiment(dataset=name, space="s", **(changed or {}).get(name, {}))
            for name in datasets
        ],
        methods=list(dict.fromkeys(method for method, _ in keys)),
        scalings=list(dict.fromkeys(scaling for _, scaling in keys)),
        seed=0,
        **settings,
    )
    tabulate(run, files, {}, folder / "out", 1)
    return Results(folder / "out")


def _files(folder, name, frame, space):
    count = len(frame)
    pairs = frame[[column for column in frame if " " not in column]].copy()
    pairs["base"] = [f"{name}{n}" for n in range(count)]
    pairs["derived"] = "x" + pairs["base"]
    pairs["base_row"] = space.find(pairs["base"].tolist())
    pairs["answer_rows"] = space.find(pairs["derived"].tolist())[:, None].tolist()
    pairs["candidates"] = len(space) - 1
    pairs["fold"] = pairs["family"] % 10
    pairs["dropped"] = pd.array([None] * count, dtype="str")
    pairs.to_parquet(folder / f"{name}.pairs")
    shown = pa.array(space.labels([0]) * count, pa.large_string())
    lists = pa.ListArray.from_arrays(np.arange(count + 1, dtype=np.int32), shown)
    with pq.ParquetWriter(folder / f"{name}.ranks", SCHEMA) as writer:
        for key in frame.columns[frame.columns.str.contains(" ")]:
            named = [pa.repeat(part, count) for part in key.split()]
            columns = [np.arange(count), *named, frame[key], np.zeros(count), lists, lists]
            writer.write_batch(pa.record_batch(columns, schema=SCHEMA))
    return Files(space.folder, folder / f"{name}.pairs", [folder / f"{name}.ranks"])
