"""Keys that a query's top list is sure to stay under, found by a short walk among neighbors.

A list that starts with such a bar is spared most of the rows that would enter it and drop out
again. Any rows give a true bar, so where the walk starts affects speed only.
"""

from collections.abc import Sequence

import numpy as np

from derivbench.search.cosine import cosines_at
from derivbench.search.forms import Affine

LEADS = 2  # the best rows of the first step, whose neighbors make the second


def from_neighbors(
    unit: np.ndarray,
    places: np.ndarray,
    neighbors: np.ndarray,
    scalings: Sequence[Affine],
    queries: np.ndarray,
    excluded: np.ndarray,
    starts: np.ndarray,
    top: int,
) -> np.ndarray:
    """[scaling, query], with infinity where the walk meets fewer than `top` candidates.

    `places` is negative for the rows that are no candidates, and `starts` is [query, row].
    """

    def around(centers: np.ndarray) -> np.ndarray:
        rows = np.hstack([centers, neighbors[centers].reshape(len(centers), -1)])
        return np.where((places[rows] >= 0) & (rows != excluded[:, None]), rows, -1)

    first = around(starts)
    first_cosines = cosines_at(queries, unit, first)
    leads = np.take_along_axis(first, np.argsort(-first_cosines, axis=1)[:, :LEADS], axis=1)
    rows = np.sort(np.hstack([first, around(leads)]), axis=1)
    rows[:, 1:][rows[:, 1:] == rows[:, :-1]] = -1  # each row counts once
    distances = np.maximum(1 - cosines_at(queries, unit, rows), 0)
    keys = np.array([scaling.keys(distances, rows) for scaling in scalings])
    return np.partition(keys, top - 1, axis=2)[..., top - 1]
