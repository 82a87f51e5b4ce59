"""Which differences in the headline are significant, in a dataset and within each pattern?"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from derivbench.evaluation import permutation
from derivbench.evaluation.intervals import members_of
from derivbench.evaluation.metrics import LEVEL, Metric
from derivbench.results.outcome import Outcome
from derivbench.results.registry import Tabulation, stack, table
from derivbench.results.run import KEYS, REFERENCE, Configuration, Run

SIDES = [*KEYS, *(f"other_{key}" for key in KEYS[1:])]
SIMPLER = ("baseline", "avgadd", "rules")
"""Every method is tested against these, under its own scaling."""


class Comparisons:
    """Pairs of configurations, of which the first is in one outcome and the second in another."""

    def __init__(
        self, one: Outcome, other: Outcome, pairs: Sequence[tuple[Configuration, Configuration]]
    ) -> None:
        self.outcome = one
        self.first = one.ranks_of([first for first, _ in pairs])
        self.second = other.ranks_of([second for _, second in pairs])
        dataset, space = one.experiment.dataset, one.experiment.space
        names = [
            (dataset, space, *first, other.experiment.space, *second) for first, second in pairs
        ]
        self.sides = pd.DataFrame(names, columns=SIDES)

    def __len__(self) -> int:
        return len(self.sides)

    def test(self, chosen: np.ndarray | slice, metric: Metric, flips: int) -> np.ndarray:
        """The differences and their p on the chosen pairs."""
        if not len(self):
            return np.empty((2, 0))
        outcome = self.outcome
        ranks = self.first[:, chosen], self.second[:, chosen]
        groups = outcome.patterns[chosen], outcome.families[chosen]
        return np.array(permutation.paired_test(*ranks, *groups, metric, outcome.seed, flips))


@table("tables/significance.tsv")
def significance(tabulation: Tabulation) -> pd.DataFrame:
    return tests_of(tabulation.outcomes, tabulation.run)


def tests_of(outcomes: Sequence[Outcome], run: Run) -> pd.DataFrame:
    """Holm's correction covers all tests of one dataset."""
    frames = []
    for dataset in dict.fromkeys(outcome.experiment.dataset for outcome in outcomes):
        spaces = [outcome for outcome in outcomes if outcome.experiment.dataset == dataset]
        batches = [_within(outcome) for outcome in spaces]
        if run.equal_terms:
            batches += [_between(one, other) for one, other in combinations(spaces, 2)]
        flips = permutation.flips_for(sum(map(len, batches)))
        results = [batch.test(slice(None), run.metric, flips) for batch in batches]
        differences, p = np.concatenate(results, axis=1)
        sides = stack(batch.sides for batch in batches)
        frames.append(with_verdicts(sides, differences, p, permutation.holm(p)))
    return stack(frames)


@table("tables/pattern_tests.parquet")
def pattern_tests(tabulation: Tabulation) -> pd.DataFrame:
    return tabulation.stacked(_tests_by_pattern)


def _tests_by_pattern(outcome: Outcome) -> pd.DataFrame:
    """The tests that each pattern would get as a dataset of its own."""
    comparisons = _within(outcome)
    metric = Metric(f"micro_{outcome.metric.measure}")
    flips = permutation.flips_for(len(comparisons))
    results = [comparisons.test(pairs, metric, flips) for pairs in members_of(outcome.patterns)]
    differences, p = np.concatenate(results, axis=1)
    corrected = np.concatenate([permutation.holm(chances) for _, chances in results])
    sides = comparisons.sides.take(np.tile(np.arange(len(comparisons)), len(results)))
    sides.insert(len(KEYS), "pattern", outcome.pattern_labels.repeat(len(comparisons)))
    return with_verdicts(sides, differences, p, corrected)


def with_verdicts(
    sides: pd.DataFrame, differences: np.ndarray, p: np.ndarray, corrected: np.ndarray
) -> pd.DataFrame:
    significant = corrected < LEVEL
    return sides.assign(difference=differences, p=p, p_holm=corrected, significant=significant)


def _within(outcome: Outcome) -> Comparisons:
    pairs: list[tuple[Configuration, Configuration]] = []
    for one in outcome.configurations:
        method, scaling = one
        others = [(name, scaling) for name in SIMPLER] + [(method, "none"), REFERENCE]
        if method.startswith("bestadd"):
            others.append(("scaledadd", scaling))
        for other in others:
            is_new = (one, other) not in pairs and (other, one) not in pairs
            if other in outcome.configurations and other != one and is_new:
                pairs.append((one, other))
    return Comparisons(outcome, outcome, pairs)


def _between(one: Outcome, other: Outcome) -> Comparisons:
    same = ["pattern", "base", "derived", "fold", "family"]
    assert one.tested[same].equals(other.tested[same]), "equal terms give equal pairs and folds"
    shared = [(key, key) for key in one.configurations if key in other.configurations]
    return Comparisons(one, other, shared)
