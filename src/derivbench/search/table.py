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


class Sums(NamedTuple):
    """A hint that some queries are weighted sums of a few shared vectors. It affects speed only."""

    members: np.ndarray  # the queries' numbers
    terms: np.ndarray  # float32 rows, none longer than 1
    places: np.ndarray  # [member, slot], in `terms`
    weights: np.ndarray

    def used(self) -> np.ndarray:
        """Each member's slots up to its last weight, and at least one."""
        numbers = np.arange(1, self.weights.shape[1] + 1)
        return np.where(self.weights != 0, numbers, 1).max(axis=1)

    def take(self, chosen: np.ndarray) -> "Sums":
        return Sums(self.members[chosen], self.terms, self.places[chosen], self.weights[chosen])
