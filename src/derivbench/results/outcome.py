"""All ranks of one dataset in one space, as a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from derivbench.datasets.weights import headline_weights
from derivbench.evaluation import statistics
from derivbench.results.run import KEYS, Configuration, Experiment


@dataclass
class Outcome:
    experiment: Experiment
    listed: pd.DataFrame  # every pair, also the dropped ones
    tested: pd.DataFrame
    configurations: list[Configuration]
    ranks: np.ndarray  # [configuration, tested pair]; infinite for an answer never proposed
    cosines: np.ndarray
    seed: int

    @classmethod
    def read(
        cls,
        experiment: Experiment,
        pairs: Path,
        ranks: Sequence[Path],
        methods: list[str],
        scalings: list[str],
        seed: int,
    ) -> "Outcome":
        listed = pd.read_parquet(pairs)
        tested = listed[listed["dropped"].isna() & (listed["fold"] >= 0)]
        found: dict[Configuration, np.ndarray] = {}
        for file in ranks:
            table = pq.read_table(
                file,
                columns=["pair", "method", "scaling", "rank", "cosine"],
                read_dictionary=["method", "scaling"],
            )
            for (method, scaling), rows in table.to_pandas().groupby(["method", "scaling"]):
                own = rows.set_index("pair").loc[tested.index]
                found[method, scaling] = np.array([own["rank"].fillna(np.inf), own["cosine"]])
        order = [
            (m, s) for m in methods for s in dict.fromkeys([*scalings, "none"]) if (m, s) in found
        ]
        both = np.array([found[key] for key in order]).reshape(len(order), 2, len(tested))
        return cls(experiment, listed, tested, order, both[:, 0], both[:, 1], seed)

    @cached_property
    def patterns(self) -> np.ndarray:
        return np.asarray(pd.factorize(self.tested["pattern"], sort=True)[0])

    @property
    def families(self) -> np.ndarray:
        return np.asarray(self.tested["family"])

    @cached_property
    def resampled(self) -> np.ndarray:
        return statistics.bootstrap(self.ranks, self.patterns, self.families, self.seed)

    def shares(self, configuration: Configuration, top: int) -> np.ndarray:
        """What each pair adds to recall@`top`, averaged over patterns."""
        hits = self.ranks[self.configurations.index(configuration)] <= top
        return hits * headline_weights(self.patterns)

    def keys(self) -> pd.DataFrame:
        """The columns that name each configuration in a table."""
        names = [
            (self.experiment.dataset, self.experiment.space, *key) for key in self.configurations
        ]
        return pd.DataFrame(names, columns=KEYS)
