from pathlib import Path
from typing import Any

from derivbench.config.spaces import SpaceSpec
from derivbench.pipeline.stage import stage


@stage(one_entry=True)
def extract_text(corpus: list[Path], reading: dict[str, Any], out: Path) -> None:
    """Write all parts of a corpus as one file of running text."""
    from derivbench.corpora import annotation

    spec = SpaceSpec.parse(reading | {"corpus": corpus})
    annotation.extract(corpus, spec, out / "text.txt")
