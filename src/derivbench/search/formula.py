"""Keys that are a NumPy formula of several cosines, as in 3CosMul."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from derivbench.compute import cpus

QUERIES = 256  # of one formula
VECTORS = 800  # of one pass over the candidates


class Formula(NamedTuple):
    """key(cosines [term, query, candidate], *values of the candidates), lower first."""

    vectors: np.ndarray  # unit rows [query, term, dimension]
    key: Callable[..., np.ndarray]
    of_rows: tuple[np.ndarray, ...] = ()  # a value for each row of the space


def spans(vectors: np.ndarray) -> list[slice]:
    """Stretches of queries that are short enough for one formula."""
    terms = vectors[0].size // vectors.shape[-1]
    queries = max(VECTORS // terms, 1)
    return cpus.spans(len(vectors), min(queries, QUERIES))
