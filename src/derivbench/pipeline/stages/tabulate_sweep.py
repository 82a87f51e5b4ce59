from pathlib import Path

from derivbench.pipeline.scored import files_by_experiment
from derivbench.pipeline.stage import stage
from derivbench.results.run import Run


@stage()
def tabulate_sweep(
    spaces: list[Path], pairs: list[Path], ranks: list[Path], description: Run, out: Path
) -> None:
    """Score every combination of BestAdd's k and the scaling's k."""
    from derivbench.results import registry, scores
    from derivbench.results.outcome import outcomes_of

    outcomes = outcomes_of(description, files_by_experiment(spaces, pairs, ranks))
    registry.write(registry.stack(map(scores.overall, outcomes)), out / "tables/sweep.tsv")
