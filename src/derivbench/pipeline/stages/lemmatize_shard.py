from pathlib import Path
from typing import Any

from derivbench.config.spaces import SpaceSpec
from derivbench.pipeline.stage import stage


@stage(one_entry=True)
def lemmatize_shard(
    text: Path, model: Path | None, lemmatizing: dict[str, Any], number: int, total: int, out: Path
) -> None:
    """Lemmatize and tag one of the equal parts of a text. `model` is a spaCy model's folder."""
    from derivbench.corpora import annotation

    found = {"spacy_model": str(model)} if model else {}
    spec = SpaceSpec.parse(lemmatizing | found | {"corpus": text})
    annotation.annotate(text, spec, number, total, out / "tokens.txt")
