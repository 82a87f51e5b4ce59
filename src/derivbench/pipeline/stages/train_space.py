from pathlib import Path
from typing import Any

from derivbench.config.spaces import SpaceSpec
from derivbench.pipeline import recovery
from derivbench.pipeline.stage import stage


@stage(unkeyed=["lemmatized", "published"], known_by_content=True, irreplaceable=True)
def train_space(
    corpus: list[Path],
    model: Path | None,
    lemmatized: list[Path],
    training: dict[str, Any],
    published: str,
    key: str,
    out: Path,
    threads: int,
) -> None:
    """Train vectors from a corpus, unless the file `published` already holds them.

    The `lemmatized` shards follow from the corpus, the settings and the spaCy `model`. Those make
    the key, so that the number of shards does not.
    """
    from derivbench.spaces.training.train import counts_file, train

    if not recovery.recover(Path(published), key, training, corpus[0], out):
        spec = SpaceSpec.parse(training | {"corpus": corpus})
        train(lemmatized or corpus, spec, out / "vectors.bin", threads)
        counts_file(out / "vectors.bin").rename(out / "counts.tsv")
