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
    unit, rows, maps = context.lexicon.space.geometry.unit, context.lexicon.rows, {}
    for pattern, pairs in by_pattern(train).items():
        base, derived = unit[np.array([(p.base_row, p.derived_row) for p in pairs]).T].astype(float)
        maps[pattern] = regression.fit(base, derived - base)
    found: list[Evidence] = []
    for example, proposals in zip(test, rules.spell(train, test, context), strict=True):
        query = unit[example.base_row].astype(float)
        if proposals:
            query += maps[example.pattern](query)
        query /= max(np.linalg.norm(query), 1e-12)
        found.append(
            {w: (s, max(unit[row] @ query for row in rows[w])) for w, s in proposals.items()}
        )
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
        for at, evidence in zip(
            held_out, _evidence(rest, [train[at] for at in held_out], context), strict=True
        ):
            for n, weight in enumerate(WEIGHTS):
                mixed = _mixed(evidence, weight)
                hits[n, at] = max(mixed, key=mixed.__getitem__, default=None) == train[at].derived
    recall = (hits * headline_weights(np.array([pair.pattern for pair in train]))).sum(axis=1)
    return [
        _mixed(evidence, WEIGHTS[recall.argmax()]) for evidence in _evidence(train, test, context)
    ]
