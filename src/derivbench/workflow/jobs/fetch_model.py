"""Download a pretrained model into Hugging Face's cache, which projects share."""

from pathlib import Path

from derivbench.compute import pretrained
from derivbench.io import atomic


def run(receipt: Path, kind: str, name: str, revision: str | None, threads: int) -> None:
    _, model = pretrained.load(kind, name, revision, offline=False)
    atomic.write_text(receipt, f"{name}: {model.num_parameters():,} parameters\n")
