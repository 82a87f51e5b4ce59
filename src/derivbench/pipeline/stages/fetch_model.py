from pathlib import Path

from derivbench.pipeline.stage import stage


@stage()
def fetch_model(kind: str, name: str, revision: str | None, out: Path) -> None:
    """Download a pretrained model into Hugging Face's cache, which projects share."""
    from derivbench.compute import pretrained

    _, model = pretrained.load(kind, name, revision, offline=False)
    (out / "model.txt").write_text(f"{name}: {model.num_parameters():,} parameters\n")
