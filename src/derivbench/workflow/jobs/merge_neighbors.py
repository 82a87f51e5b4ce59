"""Merge the shards of a neighbor table."""

from pathlib import Path

from derivbench.search import shards
from derivbench.spaces.space import Space


def run(space: Path, parts: list[Path], table: Path, k: int, threads: int) -> None:
    shards.merge(parts, len(Space(space)), k, table)
