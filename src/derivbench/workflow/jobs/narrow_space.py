"""Narrow a space to the words that it shares with its peers."""

from pathlib import Path

from derivbench.spaces.equal import narrow
from derivbench.spaces.space import Space


def run(peers: list[Path], space: Path, which: int, threads: int) -> None:
    narrow([Space(folder) for folder in peers], which, space)
