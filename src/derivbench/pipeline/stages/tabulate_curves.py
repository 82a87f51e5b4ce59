from pathlib import Path

from derivbench.pipeline.scored import files_by_experiment
from derivbench.pipeline.stage import stage
from derivbench.results.run import Run


@stage()
def tabulate_curves(
    spaces: list[Path],
    pairs: list[Path],
    ranks: list[Path],
    description: Run,
    sizes: list[int | None],
    out: Path,
) -> None:
    """Write the learning curves. Each experiment is listed once for each of its `sizes`."""
    from derivbench.results import learning

    learning.write(description, files_by_experiment(spaces, pairs, ranks), sizes, out)
