"""Searches that methods make themselves: in the space, or in a view of it that they have made.

Planning a run imports this file, so Numba is imported inside the functions.
"""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

import numpy as np

from derivbench.methods.contract import Vectors
from derivbench.search.scalings import Affine, mean_distance
from derivbench.search.table import Ranking

if TYPE_CHECKING:
    from derivbench.search.ranks import Index

NEIGHBORS = 15


class View:
    """A unit vector for each row of the space, and the scaling under which they are searched."""

    def __init__(self, space: Vectors, unit: np.ndarray, scaling: Affine) -> None:
        self.unit, self.scaling = unit, scaling
        self._candidates = space.geometry.candidate_sets()
        self._indexes: dict[int, Index] = {}
        self._lock = threading.Lock()

    def search(
        self, group: int, queries: np.ndarray, bases: np.ndarray, answers: np.ndarray, top: int
    ) -> Ranking:
        """The exact ranks and top lists of unit queries, within one group of candidates."""
        from derivbench.search.ranks import Index

        with self._lock:
            if group not in self._indexes:
                # One thread, since the folds run side by side.
                self._indexes[group] = Index(self.unit, self._candidates[group], [self.scaling], 1)
        found = self._indexes[group].search(queries, bases, answers, top)
        return Ranking(found.ranks[0], found.rows[0], found.keys[0])

    def nearest(
        self, queries: np.ndarray, bases: np.ndarray, groups: np.ndarray, count: int
    ) -> np.ndarray:
        """Each query's nearest rows in its group, less its base. A short list ends in -1."""
        from derivbench.spaces.unit import to_unit

        rows = np.empty((len(queries), count), np.int32)
        for group in np.unique(groups).tolist():
            asked = groups == group
            unit_queries, _ = to_unit(queries[asked])
            no_answers = np.full((len(unit_queries), 1), -1)
            rows[asked] = self.search(group, unit_queries, bases[asked], no_answers, count).rows
        return rows


def mean_distances(space: Vectors) -> np.ndarray:
    """The study's μ of each row. A method that calls this needs `neighbors=NEIGHBORS`."""
    return space.once(_mean_distances)


def _mean_distances(space: Vectors) -> np.ndarray:
    assert space.neighbors is not None
    return mean_distance(space.neighbors.first(NEIGHBORS))
