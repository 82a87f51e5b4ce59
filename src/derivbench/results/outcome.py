"""All ranks of one dataset in one space, as a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from derivbench.config.errors import InputError
from derivbench.evaluation.metrics import Metric
from derivbench.evaluation.probe import Probe, measure
from derivbench.results.run import KEYS, Configuration, Experiment, Run
from derivbench.spaces.space import Space


class Files(NamedTuple):
    """What the earlier stages made for one experiment."""

    space: Path
    pairs: Path
    ranks: Sequence[Path]
    letters: Path | None = None  # the ranks in the letters control


@dataclass
class Outcome:
    experiment: Experiment
    files: Files
    listed: pd.DataFrame  # every pair, also the dropped ones
    tested: pd.DataFrame
    configurations: list[Configuration]
    ranks: np.ndarray  # [configuration, tested pair]; infinite for an answer never proposed
    cosines: np.ndarray
    metric: Metric  # the run's headline
    seed: int
    probe: Probe  # of the space

    @classmethod
    def read(cls, experiment: Experiment, files: Files, run: Run, probe: Probe) -> "Outcome":
        listed = pd.read_parquet(files.pairs)
        tested = listed[listed["dropped"].isna() & (listed["fold"] >= 0)]
        ranks: dict[Configuration, np.ndarray] = {}
        cosines: dict[Configuration, np.ndarray] = {}
        for file in files.ranks:
            table = pq.read_table(
                file,
                columns=["pair", "method", "scaling", "rank", "cosine"],
                read_dictionary=["method", "scaling"],
            )
            for configuration, rows in table.to_pandas().groupby(["method", "scaling"]):
                in_order = rows.set_index("pair").loc[tested.index]
                ranks[configuration] = in_order["rank"].fillna(np.inf).to_numpy(float)
                cosines[configuration] = in_order["cosine"].to_numpy(float)
        # A method that takes no scaling is stored under "none", whether or not that was chosen.
        scalings = list(dict.fromkeys([*run.scalings, "none"]))
        order = [(m, s) for m in run.methods for s in scalings if (m, s) in ranks]
        if not order:
            raise InputError(
                "none of the methods makes sense with these scalings; add the scaling none"
            )
        return cls(
            experiment,
            files,
            listed,
            tested,
            order,
            np.array([ranks[configuration] for configuration in order]),
            np.array([cosines[configuration] for configuration in order]),
            run.metric,
            run.seed,
            probe,
        )

    @cached_property
    def space(self) -> Space:
        return Space(self.files.space)

    @cached_property
    def patterns(self) -> np.ndarray:
        """Each tested pair's place in `pattern_labels`."""
        return np.asarray(pd.factorize(self.tested["pattern"], sort=True)[0])

    @cached_property
    def pattern_labels(self) -> pd.Index:
        return pd.factorize(self.tested["pattern"], sort=True)[1]

    @cached_property
    def families(self) -> np.ndarray:
        return np.asarray(self.tested["family"])

    @cached_property
    def base_rows(self) -> np.ndarray:
        return np.asarray(self.tested["base_row"])

    @cached_property
    def answer_rows(self) -> np.ndarray:
        """Of several answers, the first."""
        return np.array([rows[0] for rows in self.tested["answer_rows"]])

    def ranks_of(self, configurations: Sequence[Configuration]) -> np.ndarray:
        return self.ranks[[self.configurations.index(one) for one in configurations]]

    def keys(self, repeats: int = 1) -> pd.DataFrame:
        """The columns that name each configuration in a table, once or several times over."""
        names = [
            (self.experiment.dataset, self.experiment.space, *configuration)
            for configuration in self.configurations
        ]
        places = np.tile(np.arange(len(names)), repeats)
        return pd.DataFrame(names, columns=KEYS).take(places).reset_index(drop=True)


def outcomes_of(run: Run, files: Sequence[Files]) -> list[Outcome]:
    probes = {space: measure(Space(space)) for space in {its_files.space for its_files in files}}
    return [
        Outcome.read(experiment, its_files, run, probes[its_files.space])
        for experiment, its_files in zip(run.experiments, files, strict=True)
    ]


def probes_of(outcomes: Sequence[Outcome]) -> dict[str, dict[str, Any]]:
    """Each space's spelling probe, as `Run.probes` holds it."""
    return {outcome.experiment.space: outcome.probe._asdict() for outcome in outcomes}
