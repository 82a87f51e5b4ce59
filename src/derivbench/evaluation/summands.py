"""Noticing that predictions are the base plus some training offsets, so that they can share work.

The study's five methods ask five questions of each pair. Over all folds of a pattern, these are
sums of only two terms for each pair, its base and its offset, and of one mean offset for each fold.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from derivbench.compute import cpus
from derivbench.evaluation.training import Items, Task
from derivbench.search.table import Sums
from derivbench.spaces.unit import to_unit

LEAST_WORK = 1e9  # multiplications in the search for one task; below it, looking would not pay
MOST_WEIGHT = 5  # of one query's terms together, since their errors add up
MOST_EXEMPLARS = 10
MISFIT = 1e-5


def sums_of(
    unit: np.ndarray, items: Items, asked: Sequence[tuple[Task, np.ndarray]], threads: int
) -> Iterator[Sums]:
    """For each pattern. `asked` holds tasks with their queries, which are numbered throughout."""
    by_pattern = defaultdict(list)
    start = 0
    for task, queries in asked:
        if task.trained is not None and len(queries) * unit.size >= LEAST_WORK:
            by_pattern[items.pattern[task.items[0]]].append((start, task, queries))
        start += len(queries)
    found = cpus.in_order(
        lambda entry: _of_pattern(unit, items, *entry), by_pattern.items(), threads
    )
    yield from (sums for sums in found if sums)


def _of_pattern(
    unit: np.ndarray, items: Items, pattern: int, tasks: list[tuple[int, Task, np.ndarray]]
) -> Sums | None:
    pairs = np.flatnonzero(items.pattern == pattern)
    if sum(len(queries) for _, _, queries in tasks) <= len(pairs):
        return None  # there would be more terms than queries
    terms = _Terms(unit, items, pairs)
    parts = [terms.of_task(*task) for task in tasks]
    members, places, weights = map(np.concatenate, zip(*parts, strict=True))
    if not len(members):
        return None
    used, places = np.unique(places, return_inverse=True)
    vectors, lengths = to_unit(terms.vectors[used])
    places = places.reshape(weights.shape)
    return Sums(members, vectors, places, weights * lengths[places])


class _Terms:
    """The bases of one pattern's pairs, then their offsets, then each fold's mean offset."""

    def __init__(self, unit: np.ndarray, items: Items, pairs: np.ndarray) -> None:
        self._pairs = pairs
        bases = unit[items.base[pairs]].astype(np.float64)
        self.vectors = np.vstack([bases, unit[items.answers[pairs, 0]] - bases])
        self._means: dict[bytes, int] = {}

    def _offsets(self, pairs: np.ndarray) -> np.ndarray:
        return len(self._pairs) + np.searchsorted(self._pairs, pairs)

    def _mean(self, trained: np.ndarray) -> int:
        if trained.tobytes() not in self._means:
            self._means[trained.tobytes()] = len(self.vectors)
            mean = self.vectors[self._offsets(trained)].mean(axis=0)
            self.vectors = np.vstack([self.vectors, mean])
        return self._means[trained.tobytes()]

    def of_task(self, start: int, task: Task, queries: np.ndarray) -> tuple[np.ndarray, ...]:
        """The queries that are a multiple of the base plus one of a step, as the fields of `Sums`.

        The step is the sum of the exemplars' offsets, or else the mean offset.
        """
        bases = np.searchsorted(self._pairs, task.items)
        assert task.trained is not None
        if task.exemplars is None:
            steps = np.full((len(bases), 1), self._mean(task.trained))
        else:
            steps = self._offsets(task.exemplars[:, :MOST_EXEMPLARS])
        axes = np.stack([self.vectors[bases], self.vectors[steps].sum(axis=1)], axis=1)
        factors = np.linalg.solve(axes @ axes.mT + 1e-12 * np.eye(2), axes @ queries[..., None])
        misfits = np.linalg.norm((factors.mT @ axes)[:, 0] - queries, axis=1)

        places = np.tile(bases[:, None], 1 + MOST_EXEMPLARS)
        weights = np.zeros(places.shape)
        slots = slice(1, 1 + steps.shape[1])
        places[:, slots] = steps
        weights[:, :1], weights[:, slots] = factors[:, 0], factors[:, 1]
        weights[np.abs(weights) < MISFIT / 10] = 0
        fits = (misfits < MISFIT) & (np.abs(weights).sum(axis=1) <= MOST_WEIGHT)
        return start + np.flatnonzero(fits), places[fits], weights[fits]
