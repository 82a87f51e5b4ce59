from pathlib import Path

from derivbench.pipeline.scored import files_by_experiment
from derivbench.pipeline.stage import stage
from derivbench.results.run import Run


@stage()
def tabulate_repeats(
    spaces: list[Path],
    pairs: list[Path],
    ranks: list[Path],
    description: Run,
    seeds: list[tuple[str, int]],
    out: Path,
) -> None:
    """Write the repeats and their spread. `seeds` says of each experiment what was varied."""
    from derivbench.results import repeats

    repeats.write(description, files_by_experiment(spaces, pairs, ranks), seeds, out)
