from pathlib import Path

from derivbench.pipeline.scored import files_by_experiment
from derivbench.pipeline.stage import stage
from derivbench.results.run import Run


@stage()
def tabulate_results(
    spaces: list[Path],
    pairs: list[Path],
    ranks: list[Path],
    hubness: list[Path],
    description: Run,
    out: Path,
    threads: int,
) -> None:
    """Write the predictions and all tables. `hubness` has a folder for each space, or none."""
    from derivbench.results.tabulate import tabulate

    names = dict.fromkeys(experiment.space for experiment in description.experiments)
    measured = {name: folder / "hubness.json" for name, folder in zip(names, hubness, strict=False)}
    tabulate(description, files_by_experiment(spaces, pairs, ranks), measured, out, threads)
