"""Compute one shard of a neighbor table."""

from pathlib import Path

from derivbench.search import shards
from derivbench.spaces.space import Space


def run(space: Path, shard: Path, k: int, number: int, total: int, threads: int) -> None:
    shards.write_shard(Space(space).geometry, k, number, total, shard, threads)
