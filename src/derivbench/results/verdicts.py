"""The table of significance tests, for looking one up."""

import numpy as np
import pandas as pd

from derivbench.evaluation.metrics import LEVEL, Metric
from derivbench.results.run import Configuration


class Verdicts:
    """A test can be asked for from either side."""

    def __init__(self, tests: pd.DataFrame, metric: Metric | None = None) -> None:
        self.metric = metric or Metric()
        self._tests = {}
        for test in tests.dropna(subset="difference").itertuples():
            one = (test.space, test.method, test.scaling)
            other = (test.other_space, test.other_method, test.other_scaling)
            self._tests[test.dataset, one, other] = test.difference, test.p_holm
            self._tests[test.dataset, other, one] = -test.difference, test.p_holm

    def of(
        self, dataset: str, space: str, one: Configuration, other: Configuration
    ) -> tuple[float, float] | None:
        """The difference and its corrected p, if the two were tested."""
        return self._tests.get((dataset, (space, *one), (space, *other)))

    def sign(self, dataset: str, space: str, one: Configuration, other: Configuration) -> int:
        """1 if `one` is significantly better, -1 if it is significantly worse, else 0."""
        difference, p = self.of(dataset, space, one, other) or (0, 1)
        return direction(difference, p, self.metric)


def direction(difference: float, p: float, metric: Metric) -> int:
    if p >= LEVEL:
        return 0
    return int(np.sign(-difference if metric.lower_is_better else difference))
