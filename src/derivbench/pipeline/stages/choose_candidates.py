from pathlib import Path

from derivbench.config.spaces import Candidates
from derivbench.pipeline.stage import stage


@stage(refers_to="space")
def choose_candidates(space: Path, words: Path | None, wanted: Candidates, out: Path) -> None:
    """Mark the rows that compete. The vectors stay where they are."""
    from derivbench.spaces import candidates
    from derivbench.spaces.space import Space

    if words:
        wanted = wanted.model_copy(update={"words": str(words)})
    candidates.write(Space(space), wanted, out)
