"""A run's results as the report and the paper files look at them."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from derivbench.config.locations import without_secrets
from derivbench.evaluation.metrics import Metric
from derivbench.results import grids
from derivbench.results.folder import Results, read_tsv
from derivbench.results.run import KEYS, REFERENCE, Configuration, Experiment, Run
from derivbench.results.verdicts import Verdicts


def rows_of(
    frame: pd.DataFrame, experiment: Experiment, configuration: Configuration | None = None
) -> pd.DataFrame:
    rows = frame[(frame["dataset"] == experiment.dataset) & (frame["space"] == experiment.space)]
    if configuration is None:
        return rows
    method, scaling = configuration
    return rows[(rows["method"] == method) & (rows["scaling"] == scaling)]


def configurations_in(frame: pd.DataFrame) -> list[Configuration]:
    return list(dict.fromkeys(zip(frame["method"], frame["scaling"], strict=True)))


def name_of(configuration: Configuration) -> str:
    method, scaling = configuration
    return method if scaling == "none" else f"{method} {scaling}"


def listed(names: list[str]) -> str:
    """a, b and c."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def best_shown(scores: pd.Series, metric: Metric) -> str | None:
    """The best of these scores as a table prints it, so that all that look alike are bold."""
    best = scores.min() if metric.lower_is_better else scores.max()
    return None if pd.isna(best) else metric.show(best)


class View:
    def __init__(self, results: Results, extras: Mapping[str, Path]) -> None:
        self.results = results
        self.run = _fit_to_share(results.run)
        self.metric = self.run.metric
        self.last_hit = self.metric.cutoff or 5  # any worse rank is a miss
        self.tables = results.tables | {name: read_tsv(path) for name, path in extras.items()}
        self.scores = self.tables["scores"]
        self.verdicts = Verdicts(self.table("significance"), self.metric)
        self._rows = {
            tuple(row[key] for key in KEYS): row for row in self.scores.to_dict("records")
        }
        self._best: dict[tuple[str, str], Configuration] = {}
        for experiment in self.run.experiments:
            top = self.best_first(rows_of(self.scores, experiment), self.metric.name).iloc[0]
            self._best[experiment.dataset, experiment.space] = top["method"], top["scaling"]

    def table(self, name: str) -> pd.DataFrame:
        """It is empty if the run did not write it."""
        return self.tables.get(name, self.results.table(name))

    def label(self, experiment: Experiment) -> str:
        return self.run.label(experiment.dataset, experiment.space)

    def best_first(self, frame: pd.DataFrame, column: str) -> pd.DataFrame:
        return frame.sort_values(column, ascending=self.metric.lower_is_better, kind="stable")

    def best(self, experiment: Experiment) -> Configuration:
        return self._best[experiment.dataset, experiment.space]

    def best_score(self, experiment: Experiment) -> float:
        row = self._rows[experiment.dataset, experiment.space, *self.best(experiment)]
        return float(row[self.metric.name])

    def gain(self, experiment: Experiment, configuration: Configuration) -> tuple[str, str]:
        """What the scaling adds to the method's score, and a star if that is significant."""
        gain = grids.gain(self.verdicts, experiment.dataset, experiment.space, *configuration)
        number, star, _ = gain.partition("*")
        return number, star

    def featured(self, experiment: Experiment, frame: pd.DataFrame) -> list[Configuration]:
        """The few that a figure shows: the run's best, the study's best, and the baseline."""
        present = configurations_in(rows_of(frame, experiment))
        wanted = dict.fromkeys([self.best(experiment), REFERENCE, ("baseline", "none")])
        return [configuration for configuration in wanted if configuration in present] or present[
            :3
        ]

    def one_per_method(self, experiment: Experiment) -> list[Configuration]:
        """Each method under the best configuration's scaling, or else under one that it takes."""
        chosen: dict[str, str] = {}
        for method, scaling in configurations_in(rows_of(self.scores, experiment)):
            if method not in chosen or scaling == self.best(experiment)[1]:
                chosen[method] = scaling
        return list(chosen.items())

    def row(self, experiment: Experiment, configuration: Configuration) -> dict[str, Any] | None:
        """A configuration's line of scores.tsv."""
        return self._rows.get((experiment.dataset, experiment.space, *configuration))

    def interval(self, row: Mapping[str, Any], column: str) -> str:
        """Empty where the table has none."""
        if pd.isna(row.get(f"{column}_low")):
            return ""
        return "–".join(self.metric.show(row[f"{column}_{end}"]) for end in ("low", "high"))

    def settings(self, kind: str, name: str) -> dict[str, Any]:
        """What was set for one of the "spaces" or "datasets"."""
        return dict(self.run.configuration.get(kind, {}).get(name, {}))

    def runs_backwards(self, dataset: str) -> bool:
        return bool(self.settings("datasets", dataset).get("reverse"))

    def follows_vecto(self, dataset: str) -> bool:
        return self.settings("datasets", dataset).get("protocol") == "vecto"

    @property
    def spelling_notes(self) -> list[str]:
        return grids.spelling_notes(self.run)


def _fit_to_share(run: Run) -> Run:
    """A report is sent around, so it shows no password and nobody's home folder."""
    described = run.model_dump()
    for field in ("configuration", "spaces", "datasets"):
        described[field] = _each_text(described[field], _setting)
    for field in ("experiments", "citations", "summaries", "skips"):
        described[field] = _each_text(described[field], _prose)
    return Run.model_validate(described)


def _each_text(value: Any, change: Any) -> Any:
    if isinstance(value, dict):
        return {_each_text(key, change): _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _setting(text: str) -> str:
    path = PurePath(text)
    return f"…/{path.name}" if path.is_absolute() else _prose(without_secrets(text))


def _prose(text: str) -> str:
    """Unlike a download's, the query of a cited address is part of the citation."""
    homes = [r"/home/[^/\s]+", r"/Users/[^/\s]+"]
    if Path.home().name:
        homes.insert(0, re.escape(str(Path.home())) + r"\b")
    text = re.sub(rf"(?<!\w)(?:{'|'.join(homes)})", "~", text)
    return re.sub(r"(?<=://)[^/\s]*@", "", text)
