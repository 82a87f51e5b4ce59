"""What a scaling returns: a way from a candidate's distance d to its key. Lower keys rank first."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Affine(NamedTuple):
    """key = d / divisor + offset. Each is a number, or an array with a value for each row.

    This is the fastest form. Divisors must be positive.
    """

    divisor: np.ndarray | float = 1.0
    offset: np.ndarray | float = 0.0

    def at(self, rows: np.ndarray) -> list[np.ndarray]:
        """The divisors and the offsets of some rows."""
        return [
            term[rows] if isinstance(term, np.ndarray) else np.full(rows.shape, term)
            for term in self
        ]

    def keys(self, distances: np.ndarray | float, rows: np.ndarray) -> np.ndarray:
        divisor, offset = self.at(rows)
        return distances / divisor + offset


class Pointwise(NamedTuple):
    """key = any NumPy formula of the distance and of values of the candidate.

    `for_queries(queries, candidate set)` returns `key(distances [query, candidate], *values)`, and
    `of_rows` holds those values for each row of the space.
    """

    for_queries: Callable[[np.ndarray, int], Callable[..., np.ndarray]]
    of_rows: tuple[np.ndarray, ...]


Form = Affine | Pointwise
