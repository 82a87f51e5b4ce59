"""The study's three claims, each with a verdict from this run's data."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from derivbench.evaluation import metrics, statistics
from derivbench.evaluation.weighted import Scores
from derivbench.results.outcome import Outcome
from derivbench.results.run import REFERENCE, Run
from derivbench.results.verdicts import Verdicts

# Which configurations decide a claim is fixed here, so it cannot be picked after the fact.
PAIRED = {
    "Restricting the training space helps": (("bestadd5", "none"), ("avgadd", "none")),
    "Local scaling helps": (REFERENCE, ("bestadd5", "none")),
}
HARDER = "Particle verbs are harder than the other German patterns"


def judge(outcomes: Sequence[Outcome], verdicts: Verdicts, run: Run) -> list[dict[str, Any]]:
    claims = []
    for claim, sides in PAIRED.items():
        basis = " against ".join(f"{method} ({scaling})" for method, scaling in sides)
        for experiment in run.experiments:
            found = verdicts.of(experiment.dataset, experiment.space, *sides)
            claims.append(
                _record(claim, basis, run.label(experiment.dataset, experiment.space), found)
            )
    basis = f"{REFERENCE[0]} ({REFERENCE[1]}) on the other patterns against the particle verbs"
    tests = list(_harder(outcomes, run))
    corrected = statistics.holm(np.array([p for _, _, p in tests]))
    claims += [
        _record(HARDER, basis, label, (gap, p))
        for (label, gap, _), p in zip(tests, corrected, strict=True)
    ]
    return (
        claims
        if tests
        else [*claims, _record(HARDER, basis, "pv and a second German dataset", None)]
    )


def _record(claim: str, basis: str, on: str, found: tuple[float, float] | None) -> dict[str, Any]:
    gap, p = found or (None, None)
    if gap is None or p is None:
        verdict = "not tested"
    else:
        verdict = "not significant" if p >= metrics.LEVEL else "holds" if gap > 0 else "reversed"
    return {"claim": claim, "basis": basis, "on": on, "verdict": verdict, "difference": gap, "p": p}


def _harder(outcomes: Sequence[Outcome], run: Run) -> Iterator[tuple[str, float, float]]:
    """The datasets have different pairs, so each is resampled by itself."""
    scored = [o for o in outcomes if REFERENCE in o.configurations]
    verbs = [o for o in scored if "pv" in (o.experiment.dataset, o.experiment.edition_of)]
    for own in verbs:
        for other in scored:
            if other.experiment.space == own.experiment.space and not any(
                other is o for o in verbs
            ):
                apart = ~other.tested["pattern"].isin(own.tested["pattern"]).to_numpy()
                if not apart.any():
                    continue
                gaps = _headlines(other, apart, run.seed + 1) - _headlines(
                    own, slice(None), run.seed
                )
                beyond = min((gaps[1:] <= 0).sum(), (gaps[1:] >= 0).sum())
                label = run.label(own.experiment.dataset, own.experiment.space)
                label += f" and {other.experiment.dataset}"
                yield label, float(gaps[0]), min(2 * (beyond + 1) / len(gaps), 1)


def _headlines(outcome: Outcome, chosen: np.ndarray | slice, seed: int) -> np.ndarray:
    """The score itself, then its resamples."""
    ranks = outcome.ranks[[outcome.configurations.index(REFERENCE)]][:, chosen]
    patterns, families = outcome.patterns[chosen], outcome.families[chosen]
    whole = Scores(ranks, patterns)()
    every = np.concatenate([whole, statistics.bootstrap(ranks, patterns, families, seed)])
    return every[:, 0, metrics.NAMES.index(metrics.HEADLINE)]
