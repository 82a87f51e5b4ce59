"""predictions.parquet: the files of ranks, joined with the words that they are about."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from derivbench.datasets.filtering import ADDED
from derivbench.datasets.reading import KEY
from derivbench.results.outcome import Outcome

BATCH = 1 << 15
FRONT = [*KEY, "fold"]


def write(outcomes: Sequence[Outcome], path: Path) -> None:
    listed = dict.fromkeys(column for outcome in outcomes for column in outcome.listed)
    users_columns = [column for column in listed if column not in KEY + ADDED]
    tables = (table for outcome in outcomes for table in _batches(outcome, users_columns))
    first = next(tables)
    path.parent.mkdir(parents=True, exist_ok=True)
    with pq.ParquetWriter(path, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _batches(outcome: Outcome, users_columns: list[str]) -> Iterator[pa.Table]:
    back = ["family", "candidates", *users_columns]
    frame = outcome.listed.reindex(columns=FRONT + back)
    frame = frame.astype(dict.fromkeys(users_columns, "str"))
    pairs = pa.Table.from_pandas(frame, preserve_index=False)
    for file in outcome.files.ranks:
        for ranks in pq.ParquetFile(file).iter_batches(BATCH):
            asked = pairs.take(ranks["pair"])
            columns = {
                "dataset": pa.repeat(outcome.experiment.dataset, len(ranks)),
                "space": pa.repeat(outcome.experiment.space, len(ranks)),
            }
            columns |= {name: asked[name] for name in FRONT}
            columns |= {name: ranks[name] for name in ranks.schema.names if name != "pair"}
            columns |= {name: asked[name] for name in back}
            yield pa.table(columns)
