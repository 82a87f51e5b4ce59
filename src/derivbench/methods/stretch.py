"""Choosing λ, the length of `scaledadd`'s offset.

Least squares would keep the length near 1. What serves recall is often longer, because a longer
step leaves the base's own neighbors behind. So each length is tried on training pairs, and judged
by the ranks that their answers get.
"""

from typing import NamedTuple

import numpy as np

from derivbench.methods.contract import Fold, Training, Vectors
from derivbench.methods.nearby import View, mean_distances
from derivbench.search.scalings import Affine

STRETCHES = np.array([1, 1.25, 0.75, 1.5, 0.5, 1.75, 2, 2.5, 3, 4])
"""The values of λ. Of equally good ones, the first wins."""
TRIED_PAIRS = 1000  # of one fold, shared evenly among the patterns
TRIED_PATTERNS = 100  # the largest; all others take the dataset's λ
FAR_RIVALS = 200
LEADS = 4  # the best rivals at first sight, whose neighbors are rivals too
POOLING = 30
"""The dataset's average counts as this many pairs of each pattern, which steadies small ones."""


class Trial(NamedTuple):
    """Training pairs of one pattern, each to be predicted from the pattern's other pairs."""

    pairs: np.ndarray
    offsets: np.ndarray
    far_point: np.ndarray  # where the predictions of all bases tend as λ grows


def best_stretches(fold: Fold) -> np.ndarray:
    """For each pattern, the best λ for plain distances and the best for locally scaled ones."""
    by_size = sorted(range(len(fold)), key=lambda pattern: -len(fold.pairs[pattern]))
    tried = [pattern for pattern in by_size[:TRIED_PATTERNS] if len(fold.pairs[pattern]) > 1]
    merits = np.zeros((len(fold), 2, len(STRETCHES)))
    if tried:
        trials = [_trial(fold[pattern], TRIED_PAIRS // len(tried)) for pattern in tried]
        for pattern, trial, far in zip(tried, trials, _far_rivals(fold.space, trials), strict=True):
            merits[pattern] = _soft_hits(fold.space, trial, far).sum(axis=0)
        merits += POOLING * merits.sum(axis=0) / sum(len(trial.pairs) for trial in trials)
    return STRETCHES[merits.round(9).argmax(axis=2)]


def _trial(train: Training, quota: int) -> Trial:
    chosen = train.random().permutation(len(train))[:quota]
    mean_of_others = (train.offsets.sum(axis=0) - train.offsets[chosen]) / (len(train) - 1)
    far_point = (train.base + 5 * train.offsets).mean(axis=0)
    return Trial(train.fold.pairs[train.pattern][chosen], mean_of_others, far_point)


def _locally_scaled(space: Vectors) -> View:
    return View(space, space.unit, Affine(divisor=np.sqrt(mean_distances(space))))


def _far_rivals(space: Vectors, trials: list[Trial]) -> np.ndarray:
    """The words that a long step reaches from any base. They take one search for each pattern."""
    points = np.array([trial.far_point for trial in trials])
    groups = space.geometry.groups[[trial.pairs[0, 1] for trial in trials]]
    return space.once(_locally_scaled).nearest(points, np.full(len(trials), -1), groups, FAR_RIVALS)


def _rivals(space: Vectors, trial: Trial, far_rivals: np.ndarray) -> np.ndarray:
    """For each pair, the candidates that take the first places at some length, or -1.

    Those of a short step lie around the base and the answer, so the neighbor table has them.
    """
    assert space.neighbors is not None
    neighbors, groups = space.neighbors.indices, space.geometry.groups
    bases, answers = trial.pairs[:, :1], trial.pairs[:, 1:]
    near = neighbors[trial.pairs].reshape(len(bases), -1)
    closeness = _products(space, space.unit[bases[:, 0]] + 2 * trial.offsets, near)
    leads = np.take_along_axis(near, np.argsort(-closeness, kind="stable")[:, :LEADS], axis=1)
    beyond = np.where(leads[..., None] < 0, -1, neighbors[leads]).reshape(len(bases), -1)
    rows = np.sort(np.hstack([near, beyond, np.tile(far_rivals, (len(bases), 1))]))
    competes = (groups[rows] == groups[answers]) & (rows != bases) & (rows != answers)
    competes[:, 1:] &= rows[:, 1:] != rows[:, :-1]
    return np.where(competes, rows, -1)


def _soft_hits(space: Vectors, trial: Trial, far_rivals: np.ndarray) -> np.ndarray:
    """A smooth recall@5 of each pair among its rivals, [pair, plain or scaled, λ]."""
    bases = space.unit[trial.pairs[:, 0]]
    rows = np.column_stack([trial.pairs[:, 1], _rivals(space, trial, far_rivals)])
    with_base = _products(space, bases, rows)
    with_offset = _products(space, trial.offsets, rows)
    divisors = np.sqrt(mean_distances(space)[rows])
    hits = np.empty((len(rows), 2, len(STRETCHES)))
    for at, stretch in enumerate(STRETCHES):
        lengths = np.linalg.norm(bases + stretch * trial.offsets, axis=1, keepdims=True)
        plain = 1 - (with_base + stretch * with_offset) / np.maximum(lengths, 1e-12)
        distances = np.stack([plain, plain / divisors], axis=1)
        ranks = (distances <= distances[..., :1]).sum(axis=2)
        hits[..., at] = 1 / (1 + (ranks / 5.5) ** 2)
    return hits


def _products(space: Vectors, vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Of each vector with rows of its own. Row -1 gives minus infinity."""
    from derivbench.search.cosine import cosines_at  # planning a run should not load Numba

    return cosines_at(vectors, space.unit, rows)
