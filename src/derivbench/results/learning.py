"""How many pairs does a method need? The table of the target `curves`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from derivbench.results import registry, scores
from derivbench.results.outcome import Files, Outcome, outcomes_of
from derivbench.results.run import KEYS, Run


def write(run: Run, files: Sequence[Files], sizes: Sequence[int | None], out: Path) -> None:
    """`sizes` has each experiment's limit on a pattern's training pairs, or None for no limit."""
    frames = []
    for outcome, size in zip(outcomes_of(run, files), sizes, strict=True):
        available = _training_pairs(outcome)
        if size is not None and size >= available.max():
            continue  # the limit left nothing out, so this is the curve's last point again
        used = available if size is None else np.minimum(available, size)
        per_pattern = np.bincount(outcome.patterns, used) / np.bincount(outcome.patterns)
        frame = scores.overall(outcome)
        frame.insert(len(KEYS), "training_pairs", used.max())
        frame.insert(len(KEYS) + 1, "mean_training_pairs", per_pattern.mean())
        frames.append(frame)
    registry.write(registry.stack(frames), out / "tables/learning.tsv")


def _training_pairs(outcome: Outcome) -> np.ndarray:
    """For each tested pair, how many pairs of its pattern lie outside its fold."""
    kept = outcome.listed[outcome.listed["dropped"].isna()]
    in_pattern = kept.groupby("pattern")["fold"].transform("size")
    in_fold = kept.groupby(["pattern", "fold"])["fold"].transform("size")
    return np.asarray((in_pattern - in_fold).loc[outcome.tested.index])
