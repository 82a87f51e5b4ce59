"""From methods' predictions to the rank of each answer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from derivbench.compute import blas, cpus
from derivbench.config.errors import InputError
from derivbench.evaluation.reranking import reranked
from derivbench.evaluation.summands import sums_of
from derivbench.evaluation.training import Items, Task
from derivbench.methods.contract import Scoring
from derivbench.search.formula import Formula, spans
from derivbench.search.ranks import Ranking
from derivbench.search.searcher import Questions, Searcher

TOP = 10
PASS_BYTES = 150e6
Skips = Mapping[str, Mapping[str, str]]
Rankings = dict[str, Ranking]
"""By the scaling's name."""


class _Search(NamedTuple):
    """One set of a task's queries, and the rankings that have been found for it."""

    task: Task
    questions: Questions
    depth: int
    scalings: list[str]
    found: Rankings


def passes(folds: Iterable[list[Task]]) -> Iterator[list[Task]]:
    """As many tasks at a time as keep one pass small. The more it has, the more work they share."""
    held: list[Task] = []
    total = 0
    for tasks in folds:
        for task in tasks:
            size = _bytes_of(task)
            if held and total + size > PASS_BYTES:
                yield held
                held, total = [], 0
            held.append(task)
            total += size
        # These hold on to their fold's models, and are best run while the next folds are trained.
        if any(task.scoring.view or task.scoring.rerank or task.scoring.bias for task in held):
            yield held
            held, total = [], 0
    if held:
        yield held


def _bytes_of(task: Task) -> int:
    """Its queries and top lists, each with a copy, and the objects around them."""
    places = len(task.items) * _depth(task.scoring, TOP)
    return 2 * task.scoring.queries.nbytes + 48 * places + 8000


def retrieve(
    searcher: Searcher,
    items: Items,
    tasks: Iterable[Task],
    skips: Skips,
    top: int = TOP,
    group: int | None = None,
) -> Iterator[tuple[Task, Rankings]]:
    """Each task with its ranking under each scaling. Tasks share passes where they can."""
    tasks = list(tasks)
    by_task = [_searches(searcher, items, task, skips, top, group) for task in tasks]
    searches = list(chain.from_iterable(by_task))
    _search_together(searcher, items, searches)
    for search in searches:
        _search_the_rest(searcher, search)

    def finish(at: int) -> tuple[Task, Rankings]:
        task = tasks[at]
        rankings = {name: search.found[name] for search in by_task[at] for name in search.scalings}
        if task.scoring.rerank:
            answers = items.answers[task.items]
            done: dict[int, Ranking] = {}  # a view's one ranking stands for all scalings
            for name, ranking in rankings.items():
                if id(ranking) not in done:
                    done[id(ranking)] = reranked(
                        searcher.geometry, task.scoring, ranking, answers, top
                    )
                rankings[name] = done[id(ranking)]
        return task, rankings

    threads = min(searcher.threads, 4) if any(task.scoring.rerank for task in tasks) else 1
    with blas.single_threaded():
        yield from cpus.in_order(finish, range(len(tasks)), threads)


def _depth(scoring: Scoring, top: int) -> int:
    return max(top, scoring.depth) if scoring.rerank else top


def _searches(
    searcher: Searcher, items: Items, task: Task, skips: Skips, top: int, group: int | None
) -> list[_Search]:
    """One search for a task, or two if it has other queries for scaled distances."""
    scoring, answers = task.scoring, items.answers[task.items]
    if group is None:
        group = int(searcher.geometry.groups[answers[0, 0]])
    scalings = ["none"] if scoring.combine else list(searcher.forms)
    scalings = [name for name in scalings if name not in skips.get(task.method, {})]
    parts = [scalings]
    if scoring.when_scaled is not None:
        parts = [[name for name in scalings if name == "none"]]
        parts.append([name for name in scalings if name != "none"])
    searches = []
    for names in filter(None, parts):
        questions = Questions(group, scoring.queries_for(names[0]), items.base[task.items], answers)
        searches.append(_Search(task, questions, _depth(scoring, top), names, {}))
    return searches


def _search_together(searcher: Searcher, items: Items, searches: list[_Search]) -> None:
    """Searches of the same kind share one pass over the candidates."""
    alike = defaultdict(list)
    for search in searches:
        scoring = search.task.scoring
        if not scoring.bias:
            formula_of = search.task.method if scoring.combine else None
            alike[search.questions.group, search.depth, formula_of, scoring.view].append(search)
    for (group, depth, formula_of, view), members in alike.items():
        asked = [search.questions for search in members]
        joined = Questions(
            group,
            np.concatenate([part.vectors[:, 0] if formula_of else part.vectors for part in asked]),
            np.concatenate([part.excluded for part in asked]),
            np.concatenate([part.answers for part in asked]),
        )
        bounds = np.cumsum([0, *(len(part.vectors) for part in asked)])
        places = [slice(start, stop) for start, stop in pairwise(bounds)]
        if view:
            whole = view.search(group, joined.vectors, joined.excluded, joined.answers, depth)
            for search, span in zip(members, places, strict=True):
                search.found.update(dict.fromkeys(search.scalings, _part(whole, span)))
            continue
        if formula_of:
            formulas = chain.from_iterable(_formulas(search.task.scoring) for search in members)
            with _blaming(formula_of):
                rankings = {"none": searcher.by_formulas(joined, formulas, depth)}
        else:
            by_task = [(search.task, search.questions.vectors) for search in members]
            sums = sums_of(searcher.geometry.unit, items, by_task, searcher.threads)
            rankings = searcher.screened(joined, depth, sums)
        for search, span in zip(members, places, strict=True):
            search.found.update({name: _part(whole, span) for name, whole in rankings.items()})


def _part(ranking: Ranking, span: slice) -> Ranking:
    return Ranking(ranking.ranks[span], ranking.rows[span], ranking.keys[span])


def _search_the_rest(searcher: Searcher, search: _Search) -> None:
    """The scalings and the biases that no shared pass can serve."""
    task = search.task
    names = [name for name in search.scalings if name not in search.found]
    if names:
        with _blaming(task.method):
            found = searcher.densely(search.questions, names, search.depth, task.scoring.bias)
        search.found.update(found)


def _formulas(scoring: Scoring) -> Iterator[Formula]:
    def key(span: slice, cosines: np.ndarray) -> np.ndarray:
        assert scoring.combine
        constants = [values[span, None] for values in scoring.constants]
        return -scoring.combine(cosines, *constants)

    for span in spans(scoring.queries):
        yield Formula(scoring.queries[span], partial(key, span))


@contextmanager
def _blaming(method: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"method {method}: {error}") from None
