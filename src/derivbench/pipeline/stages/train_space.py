from pathlib import Path
from typing import Any

from derivbench.config.spaces import SpaceSpec
from derivbench.pipeline import recovery
from derivbench.pipeline.stage import stage


@stage(unkeyed=["published"], known_by_content=True, irreplaceable=True)
def train_space(
    corpus: Path, training: dict[str, Any], published: str, key: str, out: Path, threads: int
) -> None:
    """Train vectors from a corpus, unless the file `published` already holds them."""
    from derivbench.spaces.training.train import train

    if not recovery.recover(Path(published), key, training, corpus, out):
        spec = SpaceSpec.parse(training | {"corpus": corpus})
        train(corpus, spec, out / "vectors.bin", threads)
