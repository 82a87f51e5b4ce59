from pathlib import Path

from derivbench.pipeline.stage import stage


@stage()
def narrow_space(spaces: list[Path], which: int, out: Path) -> None:
    """Narrow one of the spaces to the words that all of them share."""
    from derivbench.spaces.equal import narrow
    from derivbench.spaces.space import Space

    narrow([Space(folder) for folder in spaces], which, out)
