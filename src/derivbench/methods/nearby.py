"""Searches of the space that methods make while they train."""

import numpy as np

from derivbench.methods.contract import Vectors
from derivbench.search.ranks import Index
from derivbench.search.scalings import Affine, mean_distance
from derivbench.spaces.unit import to_unit

NEIGHBORS = 15


def mean_distances(space: Vectors) -> np.ndarray:
    """The study's μ of each row. A method that calls this needs `neighbors=NEIGHBORS`."""
    return space.once(_mean_distances)


def nearest_candidates(
    space: Vectors, queries: np.ndarray, bases: np.ndarray, groups: np.ndarray, count: int
) -> np.ndarray:
    """Each query's nearest rows under local scaling, in its group of candidates, less its base.

    Where a group has too few rows, the list ends in -1.
    """
    rows = np.empty((len(queries), count), np.int32)
    for group in np.unique(groups).tolist():
        asked = groups == group
        no_answers = np.full((asked.sum(), 1), -1)
        unit_queries, _ = to_unit(queries[asked])
        found = space.once(_index, group).search(unit_queries, bases[asked], no_answers, count)
        rows[asked] = found.rows[0]
    return rows


def _mean_distances(space: Vectors) -> np.ndarray:
    assert space.neighbors is not None
    return mean_distance(space.neighbors.first(NEIGHBORS))


def _index(space: Vectors, group: int) -> Index:
    scaling = Affine(np.sqrt(mean_distances(space)))
    return Index(space.unit, space.geometry.candidate_sets()[group], [scaling], threads=1)
