"""Our own method: predict, take the exact top 200, and rerank them with a learned model.

docs/methods.md describes it, and `ranking/` holds its parts.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from derivbench.compute import cpus
from derivbench.methods.contract import Bases, Fold, Scoring, Training, method
from derivbench.methods.ranking.network import Network

if TYPE_CHECKING:
    from derivbench.methods.ranking.features import Features


@method("ranker", neighbors=15)
def ranker(train: Training, test: Bases, without: tuple[str, ...] = ()) -> Scoring:
    """A map learned across patterns; a network reranks its top 200."""
    from derivbench.methods.ranking.features import Describer
    from derivbench.methods.ranking.fitting import DEPTH, fit

    models, pattern, bases = train.fold.once(fit).models, train.pattern, test.base_rows
    judge = train.fold.once(_judge, without)

    def rerank(rows: np.ndarray) -> np.ndarray:
        describe = Describer(models, pattern)
        return np.vstack([judge(describe(bases[s], rows[s])) for s in cpus.spans(len(rows), 50)])

    return Scoring(models.forward.of(pattern)(test.space.unit[bases]), rerank=rerank, depth=DEPTH)


def _judge(fold: Fold, without: tuple[str, ...]) -> Callable[["Features"], np.ndarray]:
    """`without` names groups of features to leave out, for ablations."""
    from derivbench.methods.ranking.fitting import fit

    def joined(features: "Features") -> np.ndarray:
        return np.dstack([columns for group, columns in features.items() if group not in without])

    _, lists, weights = fold.once(fit)
    if not lists:  # no training answer was ever found, so the scaled distance is all there is
        return lambda features: -features["similarity"][..., 0]
    network = Network(joined(lists), weights, np.random.default_rng(fold.seed))
    return lambda features: network(joined(features))


@method("classifier", neighbors=15)
def classifier(train: Training, test: Bases) -> Scoring:
    """The ranker's pattern classifiers alone, whatever the base: a control."""
    from derivbench.methods.ranking.classifiers import PatternClassifiers
    from derivbench.methods.ranking.fitting import DEPTH, fit

    (forward, _, whole), pattern = train.fold.once(fit).models, train.pattern
    views = forward.views
    direction = views.axes @ (whole.linear[pattern][:-1] / views.deviations)

    def rerank(rows: np.ndarray) -> np.ndarray:
        distinct, places = np.unique(rows, return_inverse=True)
        return PatternClassifiers(whole, views, pattern).kernel(distinct, views.half(distinct))[
            places
        ]

    return Scoring(np.broadcast_to(direction, test.base.shape), rerank=rerank, depth=DEPTH)
