"""AvgAdd with a tuned length of the offset: the control for restricting the training space.

Least squares would keep the length near 1. What serves recall is often longer, because a longer
step leaves the base's own neighbors behind. So each length is tried on training pairs, and judged
by the ranks that their answers get.
"""

from typing import NamedTuple

import numpy as np

from derivbench.methods.contract import Bases, Fold, Scoring, Training, Vectors, method
from derivbench.methods.nearby import NEIGHBORS, View, mean_distances
from derivbench.search.scalings import Affine

STRETCHES = np.array([1, 1.25, 0.75, 1.5, 0.5, 1.75, 2, 2.5, 3, 4])
"""The values of λ. Of equally good ones, the first wins."""
TRIED_PAIRS = 1000  # of one fold, shared evenly among the patterns
RIVALS = 100
POOLING = 30
"""The dataset's average counts as this many pairs of each pattern, which steadies small ones."""


class Trial(NamedTuple):
    """Training pairs of one pattern, each to be predicted from the pattern's other pairs."""

    pairs: np.ndarray
    offsets: np.ndarray


@method("scaledadd", neighbors=NEIGHBORS)
def scaledadd(train: Training, test: Bases) -> Scoring:
    """The base plus λ times the mean offset, with λ chosen on the training pairs."""
    plain, scaled = train.fold.once(best_stretches)[train.pattern]
    offset = (train.derived - train.base).mean(axis=0)
    return Scoring(test.base + plain * offset, when_scaled=test.base + scaled * offset)


def best_stretches(fold: Fold) -> np.ndarray:
    """For each pattern, the best λ for plain distances and the best for locally scaled ones."""
    quota = max(TRIED_PAIRS // len(fold), 1)
    trials = {p: _trial(fold[p], quota) for p in range(len(fold)) if len(fold.pairs[p]) > 1}
    merits = np.zeros((len(fold), 2, len(STRETCHES)))
    if trials:
        pairs = np.concatenate([trial.pairs for trial in trials.values()])
        offsets = np.concatenate([trial.offsets for trial in trials.values()])
        patterns = np.repeat(list(trials), [len(trial.pairs) for trial in trials.values()])
        soft_hits = _soft_hits(fold.space, pairs, offsets)
        np.add.at(merits, patterns, soft_hits)
        merits += POOLING * soft_hits.mean(axis=0)
    return STRETCHES[merits.round(9).argmax(axis=2)]


def _trial(train: Training, quota: int) -> Trial:
    offsets = train.derived - train.base
    chosen = train.random().permutation(len(train))[:quota]
    mean_of_others = (offsets.sum(axis=0) - offsets[chosen]) / (len(train) - 1)
    return Trial(train.fold.pairs[train.pattern][chosen], mean_of_others)


def _locally_scaled(space: Vectors) -> View:
    return View(space, space.unit, Affine(divisor=np.sqrt(mean_distances(space))))


def _soft_hits(space: Vectors, pairs: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A smooth recall@5 of each pair, [pair, plain or scaled, λ].

    An answer competes with the candidates nearest to a prediction of middling length, since those
    are the words that take the first places at any length.
    """
    bases = space.unit[pairs[:, 0]].astype(np.float64)
    groups = space.geometry.groups[pairs[:, 1]]
    view = space.once(_locally_scaled)
    rivals = view.nearest(bases + 2 * offsets, pairs[:, 0], groups, RIVALS)
    hits = np.empty((len(pairs), 2, len(STRETCHES)))
    for at, answer in enumerate(pairs[:, 1]):
        others = rivals[at][(rivals[at] >= 0) & (rivals[at] != answer)]
        rows = np.append(answer, others)
        predictions = bases[at] + STRETCHES[:, None] * offsets[at]
        lengths = np.maximum(np.linalg.norm(predictions, axis=1, keepdims=True), 1e-12)
        plain = 1 - (predictions / lengths) @ space.unit[rows].T
        distances = np.stack([plain, view.scaling.keys(plain, rows)])
        ranks = (distances <= distances[..., :1]).sum(axis=2)
        hits[at] = 1 / (1 + (ranks / 5.5) ** 2)
    return hits
