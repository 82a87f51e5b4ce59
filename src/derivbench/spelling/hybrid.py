"""The rules propose, and the vectors choose: log confidence + weight · cosine with `ridge`."""

from collections.abc import Sequence

import numpy as np

from derivbench.datasets.folds import families
from derivbench.datasets.weights import headline_weights
from derivbench.methods import regression
from derivbench.spelling import rules
from derivbench.spelling.contract import Context, Example, Proposals, by_pattern

WEIGHTS = (0, 0.25, 0.5, 1, 2, 4, 8, 16, 64)
INNER_FOLDS = 5
Evidence = dict[str, tuple[float, float]]


def _evidence(
    train: Sequence[Example], test: Sequence[Example], context: Context
) -> list[Evidence]:
    """For each proposed word, the rule's log confidence and the cosine with the prediction."""
    unit = context.lexicon.space.geometry.unit
    maps = {}
    for pattern, pairs in by_pattern(train).items():
        base = unit[[pair.base_row for pair in pairs]].astype(float)
        derived = unit[[pair.derived_row for pair in pairs]].astype(float)
        maps[pattern] = regression.fit(base, derived - base)
    found: list[Evidence] = []
    for example, proposals in zip(test, rules.spell(train, test, context), strict=True):
        query = unit[example.base_row].astype(float)
        if proposals:
            query += maps[example.pattern](query)
        query /= max(np.linalg.norm(query), 1e-12)
        evidence = {}
        for word, confidence in proposals.items():
            cosine = max(unit[row] @ query for row in context.lexicon.rows[word])
            evidence[word] = confidence, cosine
        found.append(evidence)
    return found


def _mixed(evidence: Evidence, weight: float) -> Proposals:
    return {word: spelling + weight * meaning for word, (spelling, meaning) in evidence.items()}


def spell(train: Sequence[Example], test: Sequence[Example], context: Context) -> list[Proposals]:
    """The weight is the smallest with the best recall@1 in a cross-validation of `train`."""
    inner = families([(pair.base_row, pair.derived_row) for pair in train]) % INNER_FOLDS
    hits = np.zeros((len(WEIGHTS), len(train)))
    for fold in range(INNER_FOLDS):
        held_out = np.flatnonzero(inner == fold).tolist()
        rest = [train[at] for at in np.flatnonzero(inner != fold).tolist()]
        found = _evidence(rest, [train[at] for at in held_out], context)
        for at, evidence in zip(held_out, found, strict=True):
            for n, weight in enumerate(WEIGHTS):
                mixed = _mixed(evidence, weight)
                first = max(mixed, key=mixed.__getitem__, default=None)
                hits[n, at] = first == train[at].derived
    patterns = np.array([pair.pattern for pair in train])
    recall = (hits * headline_weights(patterns)).sum(axis=1)
    best = WEIGHTS[recall.argmax()]
    return [_mixed(evidence, best) for evidence in _evidence(train, test, context)]
