from pathlib import Path

from derivbench.pipeline.scored import files_by_experiment
from derivbench.pipeline.stage import stage
from derivbench.results.run import Run


@stage()
def tabulate_results(
    spaces: list[Path],
    pairs: list[Path],
    ranks: list[Path],
    letters: list[Path],
    hubness: list[Path],
    description: Run,
    out: Path,
    threads: int,
) -> None:
    """Write the predictions and all tables.

    `letters` has a folder for each experiment, and `hubness` for each space; or they have none.
    """
    from derivbench.results.tabulate import tabulate

    names = dict.fromkeys(experiment.space for experiment in description.experiments)
    measured = {name: folder / "hubness.json" for name, folder in zip(names, hubness, strict=False)}
    files = files_by_experiment(spaces, pairs, ranks)
    for number, folder in enumerate(letters):
        files[number] = files[number]._replace(letters=folder / "ranks.parquet")
    tabulate(description, files, measured, out, threads)
