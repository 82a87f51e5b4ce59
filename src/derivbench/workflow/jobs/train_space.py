"""Train vectors from a corpus."""

from pathlib import Path
from typing import Any

from derivbench.config.spaces import SpaceSpec
from derivbench.io import cache
from derivbench.spaces.training.train import train


def run(
    source: list[Path],
    vectors: Path,
    spec: dict[str, Any],
    download: dict[str, Any] | None,
    threads: int,
) -> None:
    corpus = cache.resolve(source, download)
    train(corpus, SpaceSpec.parse(spec | {"corpus": corpus}), vectors, threads)
