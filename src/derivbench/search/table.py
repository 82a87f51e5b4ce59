"""The lists of nearest neighbors that the search returns."""

from typing import NamedTuple

import numpy as np


class Neighbors(NamedTuple):
    """One line per row asked for, best first. Places beyond the last neighbor hold -1 and -inf."""

    indices: np.ndarray
    cosines: np.ndarray

    def first(self, k: int | None) -> "Neighbors":
        """A deeper table serves a smaller k."""
        return Neighbors(self.indices[:, :k], self.cosines[:, :k])
