from pathlib import Path

from derivbench.pipeline.stage import stage


@stage(unkeyed=["pattern"], one_entry=True)
def collect_files(pattern: str, out: Path) -> None:
    """Link to what a glob matches from one folder, since no command line could name them all."""
    from derivbench.corpora import parts

    for name, file in parts.by_name(pattern).items():
        link = out / "files" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(file.resolve())
