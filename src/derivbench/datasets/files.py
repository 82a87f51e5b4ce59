"""The filtering stage as a whole: from a pair list to its two files."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from derivbench.config.datasets import FoldSettings, PairSettings
from derivbench.datasets.filtering import prepare
from derivbench.datasets.reading import KEY
from derivbench.io import atomic
from derivbench.spaces.space import Space


def write_filtered(
    listed: pd.DataFrame,
    space: Space,
    settings: PairSettings,
    fold_settings: FoldSettings,
    name: str,
    target: Path,
) -> None:
    table = pa.Table.from_pandas(
        prepare(listed, space, settings, fold_settings, name), preserve_index=False
    )
    metadata = table.schema.metadata | {b"protocol": settings.protocol}
    with atomic.replacing(target) as draft:
        pq.write_table(table.replace_schema_metadata(metadata), draft)


def export_folds(filtered: Path, target: Path) -> None:
    """The scored pairs as a pair list, which `fold_column: fold` reads back."""
    pairs = pd.read_parquet(filtered)
    with atomic.replacing(target) as draft:
        pairs.loc[pairs["dropped"].isna(), [*KEY, "fold", "family"]].to_parquet(draft, index=False)
