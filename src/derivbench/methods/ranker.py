"""Our own method: predict in a whitened space, and rerank the exact top 200 with a network.

docs/methods.md explains it, and `ranking/` holds its parts.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from derivbench.compute import cpus
from derivbench.methods.contract import Bases, Fold, Scoring, Training, method

if TYPE_CHECKING:  # listing the methods should not load SciPy
    from derivbench.methods.ranking.fitting import Scorer
    from derivbench.methods.ranking.models import Models


@method("ranker", neighbors=15)
def ranker(train: Training, test: Bases) -> Scoring:
    """A map learned across patterns; a small network reranks its top 200."""
    models, scorer = train.fold.once(_fitted, False)
    return _scoring(models, scorer, train.pattern, test.base_rows)


@method("classifier", neighbors=15)
def classifier(train: Training, test: Bases) -> Scoring:
    """The ranker without the base: a control for what the pattern alone gives away."""
    models, scorer = train.fold.once(_fitted, True)
    stand_in = models.pairs[train.pattern][0, 0]
    return _scoring(models, scorer, train.pattern, np.full(len(test), stand_in))


def _fitted(fold: Fold, blind: bool) -> tuple[Models, Scorer]:
    from derivbench.methods.ranking.fitting import Scorer, fit

    models, lists = fit(fold, blind)
    return models, Scorer(lists, fold.seed)


def _scoring(models: Models, scorer: Scorer, pattern: int, bases: np.ndarray) -> Scoring:
    from derivbench.methods.ranking.features import describe
    from derivbench.methods.ranking.fitting import DEPTH
    from derivbench.methods.ranking.models import Pattern

    predicted = models.predict(pattern, bases)

    def rerank(rows: np.ndarray) -> np.ndarray:
        known = Pattern(models, pattern)
        scores = np.empty(rows.shape)
        for span in cpus.spans(len(rows), 64):
            scores[span] = scorer(describe(known, predicted.take(span), rows[span]), pattern)
        return scores

    return Scoring(predicted.vectors, view=models.view, rerank=rerank, depth=DEPTH)
