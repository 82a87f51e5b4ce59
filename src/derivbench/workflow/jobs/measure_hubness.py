"""Measure a space's hubness."""

import json
from pathlib import Path

from derivbench.io import atomic
from derivbench.search import hubness, shards
from derivbench.search.scalings import Scalings
from derivbench.spaces.space import Space


def run(
    space: Path, table: list[Path], measures: Path, scalings: list[str], seed: int, threads: int
) -> None:
    chosen = [Scalings()[name] for name in scalings]
    records = hubness.measure(Space(space), shards.read_table(table[0]), chosen, seed, threads)
    atomic.write_text(measures, json.dumps(records))
