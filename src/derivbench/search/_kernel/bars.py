"""Keys that a query's top list is sure to stay under, found by a short walk among neighbors.

A list that starts with such a bar is spared most of the rows that would enter it and drop out
again. Any rows give a true bar, so where the walk starts affects speed only.
"""

from collections.abc import Sequence

import numpy as np

from derivbench.search.cosine import cosines_at
from derivbench.search.forms import Affine

LEADS = 2  # the best rows of the first step, whose neighbors make the second
CLIMB = 3  # rows of the second step that beat all of the first, when the walk is far from its goal


def from_neighbors(
    unit: np.ndarray,
    places: np.ndarray,
    neighbors: np.ndarray,
    scalings: Sequence[Affine],
    queries: np.ndarray,
    excluded: np.ndarray,
    starts: np.ndarray,
    top: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Bars [scaling, query], and whether each walk was still climbing, so that its bar is loose.

    A bar is infinite where the walk meets fewer than `top` candidates. `places` is negative for
    the rows that are no candidates, and `starts` is [query, row].
    """

    def around(centers: np.ndarray, met: np.ndarray) -> np.ndarray:
        """Each candidate once, and none that the walk has met."""
        rows = np.hstack([centers, neighbors[centers].reshape(len(centers), -1)])
        rows = np.sort(np.where(places[rows] >= 0, rows, -1), axis=1)
        rows[:, 1:][rows[:, 1:] == rows[:, :-1]] = -1
        rows[(rows[:, :, None] == met[:, None]).any(axis=2)] = -1
        return rows

    first = around(starts, excluded[:, None])
    first_cosines = cosines_at(queries, unit, first)
    leads = np.take_along_axis(first, np.argsort(-first_cosines, axis=1)[:, :LEADS], axis=1)
    second = around(leads, np.column_stack([excluded, first]))
    second_cosines = cosines_at(queries, unit, second)
    rows = np.hstack([first, second])
    distances = np.maximum(1 - np.hstack([first_cosines, second_cosines]), 0)
    keys = np.array([scaling.keys(distances, rows) for scaling in scalings])
    climbing = (second_cosines > first_cosines.max(axis=1, keepdims=True)).sum(axis=1) >= CLIMB
    return np.partition(keys, top - 1, axis=2)[..., top - 1], climbing
