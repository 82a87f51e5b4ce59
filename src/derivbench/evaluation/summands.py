"""Noticing that predictions are the base plus some training offsets, so that they can share work.

The study's five methods ask five questions of each pair. Over all folds of a pattern, these are
sums of only two words for each pair, and one mean offset for each fold.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from derivbench.evaluation.training import Items, Task
from derivbench.search.table import Sums
from derivbench.spaces.unit import to_unit

LEAST_WORK = 1e9  # multiplications in the search for one task; below it, looking would not pay
MOST_WEIGHT = 5  # of one query's terms together, since their errors add up
MOST_EXEMPLARS = 10
MISFIT = 1e-5


class _Part(NamedTuple):
    """Some queries of one task. Terms are rows of the space, or its length plus a mean's number."""

    members: np.ndarray
    terms: np.ndarray  # [query, slot]
    weights: np.ndarray


def sums_of(
    unit: np.ndarray, items: Items, asked: Sequence[tuple[Task, np.ndarray]]
) -> Iterator[Sums]:
    """For each pattern. `asked` holds tasks with their queries, which are numbered throughout."""
    by_pattern = defaultdict(list)
    start = 0
    for task, queries in asked:
        if len(task.trained) and len(queries) * unit.size >= LEAST_WORK:
            by_pattern[items.pattern[task.items[0]]].append((start, task, queries))
        start += len(queries)
    for tasks in by_pattern.values():
        means: dict[bytes, np.ndarray] = {}
        parts = [_part(unit, items, *task, means) for task in tasks]
        if any(len(part.members) for part in parts):
            yield _joined(unit, parts, list(means.values()))


def _part(
    unit: np.ndarray,
    items: Items,
    start: int,
    task: Task,
    queries: np.ndarray,
    means: dict[bytes, np.ndarray],
) -> _Part:
    """The queries that are a multiple of the base plus one of their exemplars' or all offsets."""
    bases = items.base[task.items]
    if task.exemplars is None:
        fold = task.trained.tobytes()
        if fold not in means:
            offsets = unit[items.answers[task.trained, 0]] - unit[items.base[task.trained]]
            means[fold] = to_unit(offsets.mean(axis=0, keepdims=True, dtype=np.float64))[0][0]
        terms, signs = np.full((len(bases), 1), len(unit) + list(means).index(fold)), np.ones(1)
        steps = np.broadcast_to(means[fold], queries.shape).astype(np.float64)
    else:
        exemplars = task.exemplars[:, :MOST_EXEMPLARS]
        terms = np.hstack([items.answers[exemplars, 0], items.base[exemplars]])
        signs = np.repeat([1.0, -1.0], exemplars.shape[1])
        steps = signs @ unit[terms]

    axes = np.stack([unit[bases], steps], axis=1)  # [query, base or step, dimension]
    factors = np.linalg.solve(axes @ axes.mT + 1e-12 * np.eye(2), axes @ queries[..., None])
    misfits = np.linalg.norm((factors.mT @ axes)[:, 0] - queries, axis=1)
    weights = np.hstack([factors[:, 0], factors[:, 1] * signs])
    weights[np.abs(weights) < MISFIT / 10] = 0
    fits = (misfits < MISFIT) & (np.abs(weights).sum(axis=1) <= MOST_WEIGHT)
    return _Part(start + np.flatnonzero(fits), np.column_stack([bases, terms])[fits], weights[fits])


def _joined(unit: np.ndarray, parts: list[_Part], means: list[np.ndarray]) -> Sums:
    members = np.concatenate([part.members for part in parts])
    shape = len(members), max(part.terms.shape[1] for part in parts)
    terms, weights = np.zeros(shape, np.int64), np.zeros(shape)
    start = 0
    for part in parts:
        height, slots = part.terms.shape
        terms[start : start + height, :slots] = part.terms
        weights[start : start + height, :slots] = part.weights
        start += height
    distinct, places = np.unique(terms, return_inverse=True)
    rows, numbers = distinct[distinct < len(unit)], distinct[distinct >= len(unit)] - len(unit)
    vectors = np.vstack([unit[rows], *(means[number] for number in numbers)])
    return Sums(members, vectors, places.reshape(terms.shape), weights)
