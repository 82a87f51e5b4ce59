"""The table of significance tests, for looking one up."""

import numpy as np
import pandas as pd

from derivbench.evaluation.metrics import LEVEL
from derivbench.results.run import KEYS, Configuration

COLUMNS = [*KEYS, *(f"other_{key}" for key in KEYS[1:]), "difference", "p", "p_holm", "significant"]


class Verdicts:
    """A test can be asked for from either side."""

    def __init__(self, tests: pd.DataFrame) -> None:
        self._found = {}
        for dataset, *sides, gap, _, p, _ in tests[COLUMNS].itertuples(index=False):
            self._found[dataset, *sides] = gap, p
            self._found[dataset, *sides[3:], *sides[:3]] = -gap, p

    def of(
        self, dataset: str, space: str, one: Configuration, other: Configuration
    ) -> tuple[float, float] | None:
        """The difference and its corrected p, if the two were tested."""
        return self._found.get((dataset, space, *one, space, *other))

    def sign(self, dataset: str, space: str, one: Configuration, other: Configuration) -> int:
        """1 or -1 for a significant difference, else 0."""
        gap, p = self.of(dataset, space, one, other) or (0, 1)
        return int(np.sign(gap)) if p < LEVEL else 0
