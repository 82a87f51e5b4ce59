"""What the searches return: lists of nearest neighbors, and rankings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Neighbors(NamedTuple):
    """One line per row asked for, best first. Places beyond the last neighbor hold -1 and -inf."""

    indices: np.ndarray
    cosines: np.ndarray

    def first(self, k: int | None) -> "Neighbors":
        """A deeper table serves a smaller k."""
        return Neighbors(self.indices[:, :k], self.cosines[:, :k])


class Ranking(NamedTuple):
    """For each scaling and query: the best answer's rank, and the top rows (-1 past the end)."""

    ranks: np.ndarray
    rows: np.ndarray
    keys: np.ndarray

    @staticmethod
    def joined(parts: Sequence["Ranking"]) -> "Ranking":
        """The parts' queries, one after the other."""
        return Ranking(*(np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)))
