"""Predicting for any base, with the whole dataset but the base's family as training data."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from derivbench.config.errors import InputError
from derivbench.evaluation import retrieval, training
from derivbench.methods.contract import Bases, Method, Vectors
from derivbench.search.searcher import Searcher
from derivbench.spaces.space import Space

NO_FAMILY = -1


class Predictor:
    def __init__(self, space: Space, vectors: Vectors, pairs: pd.DataFrame, pattern: str) -> None:
        self.space, self.vectors = space, vectors
        self.items = training.items_of(pa.Table.from_pandas(pairs))
        self.pairs = pairs.iloc[self.items.pair]
        self.families = self.pairs["family"].to_numpy()
        self.in_pattern = (self.pairs["pattern"] == pattern).to_numpy()
        first_answers = self.items.answers[self.in_pattern, 0]
        self.group = int(np.bincount(space.geometry.groups[first_answers]).argmax())

    def run(
        self, bases: np.ndarray, method: Method, searcher: Searcher, top: int, seed: int
    ) -> dict[int, dict[str, Any]]:
        """A record for each base's row."""
        # A base is asked once for each of its answers, so that each gets a rank of its own.
        questions = [(base, answer) for base in np.unique(bases) for answer in self._answers(base)]
        rows, answers = np.array(questions, np.int32).reshape(-1, 2).T
        families = np.array([self._family(row) for row in rows], int)
        asked = training.Items(rows, rows, rows, answers[:, None].copy(), families)
        tasks = [
            self._task(method, rows, np.flatnonzero(families == family), family, seed)
            for family in np.unique(families)
        ]
        skips = {method.name: method.skip}
        records: dict[int, dict[str, Any]] = {}
        for task, rankings in retrieval.retrieve(searcher, asked, tasks, skips, top, self.group):
            if set(rankings) != set(searcher.forms):
                raise InputError(
                    f"{method.name} makes no sense with this scaling; take --scaling none"
                )
            (ranking,) = rankings.values()
            for place, question in enumerate(task.items):
                exemplars = [] if task.exemplars is None else task.exemplars[place]
                record = {
                    "predictions": self._predictions(ranking.rows[place], ranking.keys[place]),
                    "exemplars": self._listed(exemplars),
                    "left_out": self._listed(np.flatnonzero(self.families == families[question])),
                    "answers": [],
                }
                record = records.setdefault(int(rows[question]), record)
                if answers[question] >= 0:
                    (word,) = self.space.labels([answers[question]])
                    record["answers"].append({"word": word, "rank": int(ranking.ranks[place])})
        return records

    def _answers(self, base: int) -> list[int]:
        """The rows that the dataset derives from a base, or -1 for none."""
        listed = self.items.answers[self.in_pattern & (self.items.base == base)].ravel()
        groups = self.space.geometry.groups
        competing = [row for row in listed.tolist() if row >= 0 and groups[row] == self.group]
        return list(dict.fromkeys(competing)) or [-1]

    def _family(self, row: int) -> int:
        touching = (self.items.base == row) | (self.items.answers == row).any(axis=1)
        return int(self.families[touching].max(initial=NO_FAMILY))

    def _task(
        self,
        method: Method,
        rows: np.ndarray,
        questions: np.ndarray,
        family: int,
        seed: int,
    ) -> training.Task:
        pattern = int(self.items.pattern[self.in_pattern][0])
        fold, members = training.fold_of(self.vectors, self.items, self.families != family, seed)
        test = Bases(self.vectors, rows[questions])
        task = training.task(method, fold[pattern], test, questions, members[pattern])
        return task._replace(trained=None)

    def _predictions(self, rows: np.ndarray, keys: np.ndarray) -> list[dict[str, Any]]:
        words = self.space.labels(rows[rows >= 0])
        return [
            {"word": word, "distance": key} for word, key in zip(words, keys.tolist(), strict=False)
        ]

    def _listed(self, items: Any) -> list[dict[str, str]]:
        return list(self.pairs.iloc[items][["pattern", "base", "derived"]].to_dict("records"))
