"""The likeliest derived words for any base, from a prepared space."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from derivbench.compute import blas, cpus
from derivbench.config import project as configuration
from derivbench.config.errors import InputError, unknown
from derivbench.datasets import filtering, tables
from derivbench.datasets.reading import read_pairs
from derivbench.evaluation import retrieval, training
from derivbench.io import cache, progress
from derivbench.methods.contract import Bases, Vectors
from derivbench.search import scalings, shards
from derivbench.search.searcher import Searcher
from derivbench.spaces.space import Space
from derivbench.workflow.plan import Plan
from derivbench.workflow.runner import is_current, run_quietly


def predict(
    words: str | Sequence[str],
    pattern: str,
    dataset: str,
    *,
    space: str | None = None,
    method: str = "bestadd5",
    scaling: str = "ls15",
    top: int = 10,
    configfiles: Sequence[str | os.PathLike] = (),
    threads: int | None = None,
) -> Any:
    """A record for one word, or a list of records for a list of words.

    A record has `base`, `pattern`, `dataset`, `space`, `method`, `scaling`, `predictions` (each
    with its `word`, and a `distance` where lower is better), `exemplars`, `left_out` (pairs kept
    from training) and `answers` (the dataset's own, with their `rank`). In a list, an unknown word
    gets an `error` in place of predictions. Names come from the working folder's configuration.
    """
    if not 1 <= top <= 1000:
        raise InputError(f"top must be 1 to 1,000, not {top}")
    plan = _plan([Path(file) for file in configfiles], dataset, space, method, scaling)
    space, spec = plan.spaces[0], plan.config.datasets[dataset]
    listed = read_pairs(cache.fetch(spec.pairs), spec)
    if (pattern := tables.clean(pattern)) not in set(listed["pattern"]):
        raise unknown("pattern", pattern, sorted(set(listed["pattern"])))
    chosen, form = plan.registry[method], scalings.Scalings()[scaling]
    table = plan.table(space, max(form.depth, chosen.neighbors))
    if not is_current(plan, space, table):
        progress.say(f"Preparing {space}, which takes a minute or two once.")
        run_quietly([plan.folder(space), *table], configfiles, plan.run.model_dump())
    stored = Space(plan.folder(space))
    pairs = filtering.prepare(listed, stored, spec, plan.run, f"{dataset} in {space}")
    if not (pairs["dropped"].isna() & (pairs["pattern"] == pattern)).any():
        raise InputError(f"{space} has vectors for too few pairs of the pattern {pattern!r}")
    neighbors = shards.read_table(Path(table[0])) if table else None
    searcher = Searcher(stored.geometry, neighbors, [form], cpus.usable(threads))
    vectors = Vectors(stored.geometry, neighbors and neighbors.first(chosen.neighbors))
    bases = [tables.clean(word) for word in ([words] if isinstance(words, str) else words)]
    rows = stored.find(bases)
    if isinstance(words, str) and rows[0] < 0:
        raise _unknown_word(stored, bases[0])
    with blas.single_threaded():
        found = _Predictor(stored, vectors, pairs, pattern).run(
            rows[rows >= 0], chosen, searcher, top, plan.run.seed
        )
    asked = {
        "pattern": pattern,
        "dataset": dataset,
        "space": space,
        "method": method,
        "scaling": scaling,
    }
    results = [
        {
            "base": base,
            **asked,
            **(found[row] if row >= 0 else {"error": str(_unknown_word(stored, base))}),
        }
        for base, row in zip(bases, rows.tolist(), strict=True)
    ]
    return results[0] if isinstance(words, str) else results


def _plan(files: list[Path], dataset: str, space: str | None, method: str, scaling: str) -> Plan:
    config = configuration.from_files(files)
    if dataset not in config.datasets:
        raise unknown("dataset", dataset, config.datasets)
    if space is not None and space not in config.spaces:
        raise unknown("space", space, config.spaces)
    if method in config.predicted:
        raise InputError(f"{method} was predicted elsewhere, so it cannot predict for new words")
    language = config.datasets[dataset].language
    fitting = [
        s for s in [*config.run.spaces, *config.spaces] if config.spaces[s].language == language
    ]
    wanted = {
        "datasets": [dataset],
        "spaces": [space] if space else fitting[:1] or config.run.spaces,
        "methods": [method],
        "scalings": [scaling],
        "equal_terms": False,
    }
    return Plan(
        config.model_copy(update={"run": config.run.parse(config.run.model_dump() | wanted)})
    )


def _unknown_word(space: Space, word: str) -> InputError:
    """Only words that share an end with it are compared, which keeps the search instant."""
    ends = pc.or_(
        pc.starts_with(space.words, word[:3], ignore_case=True),
        pc.ends_with(space.words, word[-4:]),
    )
    alike = space.words.filter(ends)
    close = pc.less_equal(pc.abs(pc.subtract(pc.utf8_length(alike), len(word))), 2)
    return unknown("word", word, alike.filter(close).to_pylist()[:20_000] or space.labels(range(2)))


class _Predictor:
    def __init__(self, space: Space, vectors: Vectors, pairs: Any, pattern: str) -> None:
        self.space, self.vectors = space, vectors
        self.items = items = training.items_of(pa.Table.from_pandas(pairs))
        self.pairs = pairs.iloc[items.pair][["pattern", "base", "derived", "family"]]
        self.own = (self.pairs["pattern"] == pattern).to_numpy()

    def run(
        self, rows: np.ndarray, method: Any, searcher: Searcher, top: int, seed: int
    ) -> dict[int, Any]:
        """As in the benchmark, no training pair shares a word with a base or its family."""
        items, rows = self.items, np.unique(rows)
        families = self.pairs["family"].to_numpy()
        touching = [(items.base == row) | (items.answers == row).any(axis=1) for row in rows]
        family = np.array([families[own].max(initial=-1) for own in touching], int)
        answers = np.full((len(rows), 1), -1, np.int32)
        for at, row in enumerate(rows):
            answers[at] = [*items.answers[self.own & (items.base == row), 0], -1][0]
        asked = training.Items(rows, rows, rows, answers, family)
        tasks, pattern = [], int(items.pattern[self.own][0])
        for number in np.unique(family):
            fold, members = training.fold_of(self.vectors, items, families != number, seed)
            chosen, known = np.flatnonzero(family == number), fold[pattern]
            tasks.append(
                training.task(
                    method,
                    known,
                    Bases(self.vectors, rows[chosen]),
                    chosen,
                    members[pattern],
                    "isf" in searcher.forms,
                )
            )
        group = int(np.bincount(self.space.geometry.groups[items.answers[self.own, 0]]).argmax())
        found = {}
        for task, rankings in retrieval.retrieve(
            searcher, asked, tasks, {method.name: method.skip}, top, group
        ):
            if set(rankings) != set(searcher.forms):
                raise InputError(
                    f"{method.name} makes no sense with this scaling; take --scaling none"
                )
            (ranking,) = rankings.values()
            for place, at in enumerate(task.items):
                best = ranking.rows[place][ranking.rows[place] >= 0]
                known_answers = self.space.labels(answers[at][answers[at] >= 0])
                found[int(rows[at])] = {
                    "predictions": [
                        {"word": word, "distance": key}
                        for word, key in zip(
                            self.space.labels(best), ranking.keys[place].tolist(), strict=False
                        )
                    ],
                    "exemplars": self._listed(
                        [] if task.exemplars is None else task.exemplars[place]
                    ),
                    "left_out": self._listed(np.flatnonzero(families == family[at])),
                    "answers": [
                        {"word": word, "rank": int(ranking.ranks[place])} for word in known_answers
                    ],
                }
        return found

    def _listed(self, items: Any) -> list[dict[str, str]]:
        return list(self.pairs.iloc[items, :3].to_dict("records"))
