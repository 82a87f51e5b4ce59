"""Is it the luck of one split or one training? The tables of the target `repeats`."""

from collections.abc import Sequence
from pathlib import Path

from derivbench.results import registry, scores
from derivbench.results.outcome import Files, outcomes_of
from derivbench.results.run import KEYS, Run


def write(run: Run, files: Sequence[Files], seeds: Sequence[tuple[str, int]], out: Path) -> None:
    """`seeds` has for each experiment what was varied, folds or training, and by which seed."""
    repeats = registry.stack(
        outcome.keys().assign(
            varied=varied,
            seed=seed,
            score=scores.headline(outcome),
            carries_spelling=outcome.probe.carries_spelling,
        )
        for outcome, (varied, seed) in zip(outcomes_of(run, files), seeds, strict=True)
    )
    spread = repeats.groupby([*KEYS, "varied"], sort=False, as_index=False).agg(
        runs=("score", "size"),
        mean=("score", "mean"),
        sd=("score", "std"),
        min=("score", "min"),
        max=("score", "max"),
        carries_spelling=("carries_spelling", "any"),
    )
    registry.write(repeats, out / "tables/repeats.tsv")
    registry.write(spread, out / "tables/spread.tsv")
