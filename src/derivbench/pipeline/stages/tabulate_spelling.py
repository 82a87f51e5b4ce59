from pathlib import Path

from derivbench.pipeline.scored import files_by_experiment
from derivbench.pipeline.stage import stage
from derivbench.results.run import Run


@stage()
def tabulate_spelling(
    spaces: list[Path], pairs: list[Path], ranks: list[Path], description: Run, out: Path
) -> None:
    """Write the spelling track's predictions and tables."""
    from derivbench.results import spelling

    spelling.write(description, files_by_experiment(spaces, pairs, ranks), out)
