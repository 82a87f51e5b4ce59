"""Which differences in the headline score are tested, and their corrected p values."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from derivbench.evaluation import statistics
from derivbench.evaluation.metrics import LEVEL
from derivbench.results.outcome import Outcome
from derivbench.results.run import REFERENCE, Configuration, Run
from derivbench.results.verdicts import COLUMNS

Side = tuple[Outcome, Configuration]


def table(outcomes: Sequence[Outcome], run: Run, top: int = 5) -> pd.DataFrame:
    """The tests are of recall@`top`, averaged over patterns."""
    frames = []
    for dataset in dict.fromkeys(outcome.experiment.dataset for outcome in outcomes):
        own = [outcome for outcome in outcomes if outcome.experiment.dataset == dataset]
        contests = [(outcome, list(_within(outcome))) for outcome in own]
        if run.equal_terms:
            contests += [(a, list(_between(a, b))) for a, b in combinations(own, 2)]
        # Enough flips that the smallest possible p stays well clear of Holm's strictest bar.
        flips = max(statistics.FLIPS, 100 * sum(len(sides) for _, sides in contests))
        rows = []
        for outcome, sides in contests:
            if sides:
                gaps = np.array([a.shares(x, top) - b.shares(y, top) for (a, x), (b, y) in sides])
                p = statistics.permutation_test(gaps, outcome.families, run.seed, flips)
                rows += [
                    (dataset, a.experiment.space, *x, b.experiment.space, *y, gap, chance)
                    for ((a, x), (b, y)), gap, chance in zip(
                        sides, gaps.sum(axis=1), p, strict=True
                    )
                ]
        frame = pd.DataFrame(rows, columns=COLUMNS[:-2])
        frame["p_holm"] = statistics.holm(frame["p"].to_numpy(float))
        frame["significant"] = frame["p_holm"] < LEVEL
        frames.append(frame)
    return pd.concat(frames, ignore_index=True)


def _within(outcome: Outcome) -> Iterator[tuple[Side, Side]]:
    present, seen = outcome.configurations, set()
    for method, scaling in present:
        simpler = [(name, scaling) for name in ("baseline", "avgadd", "rules")]
        for other in (*simpler, (method, "none"), REFERENCE):
            contest = frozenset([(method, scaling), other])
            if other in present and len(contest) == 2 and contest not in seen:
                seen.add(contest)
                yield (outcome, (method, scaling)), (outcome, other)


def _between(a: Outcome, b: Outcome) -> Iterator[tuple[Side, Side]]:
    same = ["pattern", "base", "derived", "fold", "family"]
    assert a.tested[same].equals(b.tested[same]), "equal terms must give equal pairs and folds"
    return (((a, key), (b, key)) for key in a.configurations if key in b.configurations)
