"""Fitting the ranker's models on one training fold, with features built out of fold."""

from typing import NamedTuple

import numpy as np

from derivbench.datasets.folds import families
from derivbench.methods.contract import Fold
from derivbench.methods.ranking.classifiers import Classifiers
from derivbench.methods.ranking.features import Describer, Features, Models
from derivbench.methods.ranking.maps import Map
from derivbench.methods.ranking.views import Views, index_of, views_of
from derivbench.spaces.unit import to_unit

DEPTH = 200
INNER_FOLDS = 4
MOST_PAIRS = 750  # of one pattern, since the kernel terms take cubic time
MOST_SEARCHED = 250  # of one pattern
MOST_LISTS = 3000
LIST = 48  # candidates that the network sees of each training list


class Fitted(NamedTuple):
    models: Models
    lists: Features
    """Training lists, each described by models that saw none of its word family."""
    weights: np.ndarray


def fit(fold: Fold) -> Fitted:
    views, random = views_of(fold.space), np.random.default_rng(fold.seed)
    chosen = [random.permutation(own)[:MOST_PAIRS] for own in fold.pairs]
    pairs, sizes = np.concatenate(chosen), [len(own) for own in chosen]
    pattern = np.repeat(np.arange(len(chosen)), sizes)
    inner = families(pairs.tolist()) % INNER_FOLDS  # numbered pattern by pattern, so balanced
    searched = np.concatenate([np.arange(size) < MOST_SEARCHED for size in sizes])

    def split(values: np.ndarray, kept: np.ndarray) -> list[np.ndarray]:
        return [values[kept & (pattern == p)] for p in range(len(chosen))]

    forwards = {
        k: Map(views, split(pairs, inner != k)) for k in range(INNER_FOLDS) if (inner != k).any()
    }
    queries = np.zeros((len(pairs), fold.space.unit.shape[1]), np.float32)
    for k, forward in forwards.items():
        for p in forward.means:
            own = searched & (inner == k) & (pattern == p)
            queries[own] = forward.of(p)(fold.space.unit[pairs[own, 0]])
    wrong, found = _wrong_neighbors(views, pairs, queries)

    def models(kept: np.ndarray, forward: Map) -> Models:
        reverse = Map(views, split(pairs[:, ::-1], kept), with_metric=False)
        return Models(
            forward, reverse, Classifiers(views, split(pairs, kept), split(wrong, kept), random)
        )

    used = np.zeros(len(pairs), bool)
    used[random.permutation(np.flatnonzero(found))[:MOST_LISTS]] = True
    parts, weights = [], []
    for k in list(forwards):
        held_out, others = used & (inner == k), models(inner != k, forwards.pop(k))
        for p in np.unique(pattern[held_out]).tolist():
            own = held_out & (pattern == p)
            rows = np.column_stack([pairs[own, 1], _sampled(wrong[own], random)])
            parts.append(Describer(others, p)(pairs[own, 0], rows))
            # Patterns count equally in the score, but the small ones' lists are the noisier.
            weights += [(used & (pattern == p)).sum() ** -0.5] * len(rows)
    lists = (
        {group: np.concatenate([part[group] for part in parts]) for group in parts[0]}
        if parts
        else {}
    )
    return Fitted(models(inner >= 0, Map(views, chosen)), lists, np.array(weights))


def _wrong_neighbors(
    views: Views, pairs: np.ndarray, queries: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each prediction's top list without its answer, and whether the answer was in it."""
    top = np.full((len(pairs), DEPTH), -1, np.int32)
    groups = np.where(queries.any(axis=1), views.space.geometry.groups[pairs[:, 1]], -1)
    for group in np.unique(groups[groups >= 0]).tolist():
        own, index = groups == group, views.space.once(index_of, group)
        unranked = np.full((own.sum(), 1), -1)
        top[own] = index.search(to_unit(queries[own])[0], pairs[own, 0], unranked, DEPTH).rows[0]
    is_answer = top == pairs[:, 1:]
    wrong = np.take_along_axis(top, np.argsort(is_answer, axis=1, kind="stable"), axis=1)[:, :-1]
    return wrong, is_answer.any(axis=1) & (wrong[:, 0] >= 0)


def _sampled(wrong: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Most of the nearest, and a few from all the way down."""
    priority = np.log(np.arange(wrong.shape[1]) + 4) - 0.7 * random.gumbel(size=wrong.shape)
    places = np.argsort(np.where(wrong < 0, np.inf, priority), axis=1)[:, : LIST - 1]
    rows = np.take_along_axis(wrong, places, axis=1)
    return np.where(rows < 0, wrong[:, :1], rows)
