"""From methods' predictions to the rank of each answer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, pairwise

import numpy as np

from derivbench.compute import blas, cpus
from derivbench.config.errors import InputError
from derivbench.evaluation.training import Items, Task
from derivbench.methods.contract import Scoring
from derivbench.search.formula import Formula, spans
from derivbench.search.ranks import Ranking
from derivbench.search.searcher import Questions, Searcher
from derivbench.spaces.space import Geometry

TOP = 10
PLACES = 200_000
Skips = Mapping[str, Mapping[str, str]]


def passes(tasks: Iterable[Task]) -> Iterator[list[Task]]:
    """As many tasks at a time as keep the top lists of one pass small."""
    held: list[Task] = []
    places = 0
    for task in tasks:
        size = len(task.items) * (task.scoring.depth if task.scoring.rerank else TOP)
        if held and places + size > PLACES:
            yield held
            held, places = [], 0
        held.append(task)
        places += size
    yield held


def retrieve(
    searcher: Searcher,
    items: Items,
    tasks: Iterable[Task],
    skips: Skips,
    top: int = TOP,
    group: int | None = None,
) -> Iterator[tuple[Task, dict[str, Ranking]]]:
    """Each task with its ranking under each scaling. Tasks share passes where they can."""
    geometry = searcher.geometry

    def ask(task: Task) -> Questions:
        answers = items.answers[task.items]
        own = int(geometry.groups[answers[0, 0]]) if group is None else group
        return Questions(own, task.scoring.queries, items.base[task.items], answers)

    def depth(task: Task) -> int:
        return max(top, task.scoring.depth) if task.scoring.rerank else top

    tasks = list(tasks)
    shared = defaultdict(list)
    for at, task in enumerate(tasks):
        if not task.scoring.bias:
            own_formula = task.method if task.scoring.combine else None
            shared[ask(task).group, depth(task), own_formula].append(at)
    found: list[dict[str, Ranking]] = [{} for _ in tasks]
    for (own, length, method), members in shared.items():
        asked = [ask(tasks[at]) for at in members]
        parts = ((part.vectors[:, 0] if method else part.vectors, *part[2:]) for part in asked)
        joined = Questions(own, *map(np.concatenate, zip(*parts, strict=True)))
        if method:
            formulas = chain.from_iterable(_formulas(tasks[at].scoring) for at in members)
            with _blaming(method):
                rankings = {"none": searcher.by_formulas(joined, formulas, length)}
        else:
            rankings = searcher.screened(joined, length)
        bounds = np.cumsum([0, *(len(part.vectors) for part in asked)])
        for name, ranking in rankings.items():
            for at, (start, stop) in zip(members, pairwise(bounds), strict=True):
                found[at][name] = Ranking(*(array[start:stop] for array in ranking))
    for task, rankings in zip(tasks, found, strict=True):
        if not task.scoring.combine:
            left_out = {*rankings, *skips.get(task.method, {}), *["isf"] * (task.training is None)}
            names = [name for name in searcher.forms if name not in left_out]
            with _blaming(task.method):
                given = depth(task), task.training, task.scoring.bias
                rankings |= searcher.densely(ask(task), names, *given)

    def finish(at: int) -> tuple[Task, dict[str, Ranking]]:
        task, skipped = tasks[at], skips.get(tasks[at].method, {})
        return task, {
            name: _reranked(geometry, task.scoring, ranking, items.answers[task.items], top)
            for name, ranking in found[at].items()
            if name not in skipped
        }

    threads = min(searcher.threads, 4) if any(task.scoring.rerank for task in tasks) else 1
    with blas.single_threaded():
        yield from cpus.in_order(finish, range(len(tasks)), threads)


def _formulas(scoring: Scoring) -> Iterator[Formula]:
    def key(span: slice, cosines: np.ndarray) -> np.ndarray:
        assert scoring.combine
        return -scoring.combine(cosines, *(own[span, None] for own in scoring.constants))

    return (Formula(scoring.queries[s], partial(key, s)) for s in spans(scoring.queries))


@contextmanager
def _blaming(method: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"method {method}: {error}") from None


def _reranked(
    geometry: Geometry, scoring: Scoring, ranking: Ranking, answers: np.ndarray, top: int
) -> Ranking:
    if scoring.rerank is None:
        return ranking
    ranks, rows, keys = (array.copy() for array in ranking)
    head = rows[:, : min(scoring.depth, int((rows >= 0).sum(axis=1).max()))]
    present = head >= 0
    scores = np.array(scoring.rerank(np.where(present, head, head[:, :1])), np.float64)
    if scores.shape != head.shape or np.isnan(scores).any():
        raise InputError(f"a reranker must return {head.shape} scores without NaN")
    _keep_ties(geometry, head, keys, scores)
    scores[~present] = -np.inf
    is_answer = (head[:, :, None] == answers[:, None, :]).any(axis=2) & present
    best = np.where(is_answer, scores, -np.inf).max(axis=1, keepdims=True)
    # An answer that ties with rows beyond the list has a rank beyond it, and keeps that.
    inside = is_answer.any(axis=1) & (ranks <= head.shape[1])
    ranks[inside] = ((scores >= best) & present).sum(axis=1)[inside]
    order = np.lexsort((head.view(np.uint32), -scores), axis=1)
    keys[:, : head.shape[1]] = -np.take_along_axis(scores, order, 1)
    head[:] = np.take_along_axis(head, order, 1)
    return Ranking(ranks, rows[:, :top], keys[:, :top])


def _keep_ties(geometry: Geometry, rows: np.ndarray, keys: np.ndarray, scores: np.ndarray) -> None:
    """A reranker's BLAS may score equal vectors differently in the last digit; undo that."""
    keys = keys[:, : rows.shape[1]]
    for query, place in np.argwhere(keys[:, 1:] == keys[:, :-1]):
        pair: Sequence[int] = rows[query, place : place + 2].tolist()
        if all(np.array_equal(*array[pair]) for array in (geometry.unit, geometry.lengths)):
            scores[query, place + 1] = scores[query, place]
