"""The study's claims, each with a verdict from this run's data."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from derivbench.evaluation import frequency, intervals, permutation
from derivbench.evaluation.metrics import Metric
from derivbench.evaluation.weighted import Scores
from derivbench.results.outcome import Outcome
from derivbench.results.registry import Tabulation
from derivbench.results.run import KEYS, REFERENCE, Configuration
from derivbench.results.verdicts import direction

# Which configurations decide a claim is fixed here, so it cannot be picked after the fact.
RESTRICTING = "Restricting the training space helps"
SCALING = "Local scaling helps"
HARDER = "Particle verbs are harder than the other German patterns"
AGAINST_LONGER = "Restricting the training space helps against a tuned length of the offset"
HARDER_MATCHED = "Particle verbs are harder at equal frequency"
VERDICTS = {1: "holds", 0: "not significant", -1: "reversed"}
FEWEST_MATCHED = 20

Claim = dict[str, Any]


class Contrast(NamedTuple):
    """The pairs on which the particle verbs are set against other patterns."""

    verbs: np.ndarray
    others: np.ndarray
    metric: Metric
    note: str


def judge(tabulation: Tabulation) -> list[Claim]:
    restricted = ("bestadd5", "none")
    return [
        *_paired(RESTRICTING, restricted, ("avgadd", "none"), tabulation),
        *_paired(SCALING, REFERENCE, restricted, tabulation),
        *_particle_verbs(HARDER, _all_pairs, tabulation),
        *_paired(AGAINST_LONGER, restricted, ("scaledadd", "none"), tabulation),
        *_particle_verbs(HARDER_MATCHED, _matched_pairs, tabulation),
    ]


def _untested(claim: str, basis: str, on: str) -> Claim:
    named = {"claim": claim, "basis": basis, "on": on, "verdict": "not tested", "note": ""}
    return named | dict.fromkeys(["difference", "p", "dataset", "space", "score", "other_score"])


def _verdict(score: float, other_score: float, p: float, metric: Metric) -> Claim:
    """The claim is that `score` is the better one."""
    difference = float(score - other_score)
    return {
        "verdict": VERDICTS[direction(difference, p, metric)],
        "difference": difference,
        "p": float(p),
        "score": float(score),
        "other_score": float(other_score),
    }


def _paired(
    claim: str, one: Configuration, other: Configuration, tabulation: Tabulation
) -> Iterator[Claim]:
    run = tabulation.run
    scores = tabulation.table("tables/scores.tsv").set_index(KEYS)[run.headline].to_dict()
    basis = " against ".join(f"{method} ({scaling})" for method, scaling in (one, other))
    for experiment in run.experiments:
        dataset, space = experiment.dataset, experiment.space
        record = _untested(claim, basis, run.label(dataset, space))
        record |= {"dataset": dataset, "space": space}
        if test := tabulation.verdicts.of(dataset, space, one, other):
            score, other_score = scores[dataset, space, *one], scores[dataset, space, *other]
            record |= _verdict(score, other_score, test[1], run.metric)
        yield record


def _particle_verbs(
    claim: str, choose: Callable[[Outcome, Outcome], Contrast | None], tabulation: Tabulation
) -> list[Claim]:
    """The datasets have different pairs, so each is resampled by itself."""
    run = tabulation.run
    basis = f"{REFERENCE[0]} ({REFERENCE[1]}) on the other patterns against the particle verbs"
    records, tests = [], []
    for verbs, others in _verbs_and_others(tabulation.outcomes):
        contrast = choose(verbs, others)
        if contrast is None:
            continue
        score, resampled = _resampled(others, contrast.others, contrast.metric, run.seed + 1)
        verb_score, verbs_resampled = _resampled(verbs, contrast.verbs, contrast.metric, run.seed)
        if np.isnan(score - verb_score):
            continue
        dataset, space = verbs.experiment.dataset, verbs.experiment.space
        label = f"{run.label(dataset, space)} and {others.experiment.dataset}"
        named = {"dataset": dataset, "space": space, "note": contrast.note}
        records.append(_untested(claim, basis, label) | named)
        tests.append((score, verb_score, _two_sided(resampled - verbs_resampled)))
    corrected = permutation.holm(np.array([p for _, _, p in tests]))
    for record, (score, verb_score, _), p in zip(records, tests, corrected, strict=True):
        record |= _verdict(score, verb_score, p, run.metric)
    needs = "pv and a second German dataset"
    if claim == HARDER_MATCHED:
        needs += ", in a space whose frequencies are known"
    return records or [_untested(claim, basis, needs)]


def _verbs_and_others(outcomes: list[Outcome]) -> Iterator[tuple[Outcome, Outcome]]:
    def is_verbs(outcome: Outcome) -> bool:
        return "pv" in (outcome.experiment.dataset, outcome.experiment.edition_of)

    def is_the_studys_task(outcome: Outcome) -> bool:
        as_published = not outcome.experiment.reverse and outcome.experiment.protocol != "vecto"
        return as_published and REFERENCE in outcome.configurations

    scored = list(filter(is_the_studys_task, outcomes))
    for verbs in filter(is_verbs, scored):
        for others in scored:
            if others.experiment.space == verbs.experiment.space and not is_verbs(others):
                yield verbs, others


def _all_pairs(verbs: Outcome, others: Outcome) -> Contrast | None:
    """A pattern that both datasets have is a particle, and so does not count among the others."""
    shared = others.pattern_labels.intersection(verbs.pattern_labels)
    remaining = np.flatnonzero(~others.tested["pattern"].isin(shared))
    if not len(remaining):
        return None
    note = ""
    if len(shared):
        note = (
            f"{others.experiment.dataset} counts without {', '.join(shared)}, which "
            f"{verbs.experiment.dataset} has too, so its score is not the one in the main table."
        )
    return Contrast(np.arange(len(verbs.tested)), remaining, verbs.metric, note)


def _matched_pairs(verbs: Outcome, others: Outcome) -> Contrast | None:
    """Means are over pairs here, since weighting the patterns would undo the matching."""
    frequencies = frequency.of(verbs.space)
    unmatched = _all_pairs(verbs, others)
    if frequencies is None or unmatched is None:
        return None
    verb_rows = np.column_stack([verbs.base_rows, verbs.answer_rows])
    other_rows = np.column_stack([others.base_rows, others.answer_rows])[unmatched.others]
    chosen_verbs, chosen_others = frequency.matched(frequencies, verb_rows, other_rows, verbs.seed)
    if len(chosen_verbs) < FEWEST_MATCHED:
        return None
    note = (
        f"Means over {len(chosen_verbs):,} pairs on each side, matched in the frequency of the "
        "base and of the answer."
    )
    metric = Metric(f"micro_{verbs.metric.measure}")
    return Contrast(chosen_verbs, unmatched.others[chosen_others], metric, note)


def _resampled(
    outcome: Outcome, pairs: np.ndarray, metric: Metric, seed: int
) -> tuple[float, np.ndarray]:
    """The reference configuration's score on these pairs, and its resamples."""
    ranks = outcome.ranks_of([REFERENCE])[:, pairs]
    patterns, families = outcome.patterns[pairs], outcome.families[pairs]
    score = Scores(ranks, patterns, families, [metric.name])().item()
    return score, intervals.bootstrap(ranks, patterns, families, [metric.name], seed).ravel()


def _two_sided(differences: np.ndarray) -> float:
    beyond_zero = min((differences <= 0).sum(), (differences >= 0).sum())
    return float(min(2 * (beyond_zero + 1) / (len(differences) + 1), 1))
