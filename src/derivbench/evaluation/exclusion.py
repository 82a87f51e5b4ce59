"""vecto's rule that the words of a question "a is to a′ as b is to ?" are no answers to it.

The base b never competes. This strikes out a and a′ as well, for methods that take one example.
"""

from collections.abc import Iterator

import numpy as np

from derivbench.evaluation.retrieval import TOP, Rankings, Skips, retrieve
from derivbench.evaluation.training import Items, Task
from derivbench.search.ranks import Ranking
from derivbench.search.searcher import Searcher


def retrieve_without_examples(
    searcher: Searcher, items: Items, tasks: list[Task], skips: Skips
) -> Iterator[tuple[Task, Rankings]]:
    """Like `retrieve`, for tasks of one test pair each, as leaving one out makes them."""
    analogies = [task for task in tasks if _has_one_example(task)]
    yield from retrieve(searcher, items, [t for t in tasks if not _has_one_example(t)], skips)
    if not analogies:
        return
    groups = searcher.geometry.groups
    struck = [_struck_rows(items, task, groups) for task in analogies]

    # Each struck word is ranked as if it were the answer, which shows whether it stood ahead.
    questions = []
    for task, rows in zip(analogies, struck, strict=True):
        left = [row for row in _answers(items, task.items[0]) if row not in rows]
        questions.append((task, left or rows))
        questions += [(task, [row]) for row in rows]
    asked, copies = _as_items(items, questions)
    top = TOP + max(map(len, struck))
    found = (rankings for _, rankings in retrieve(searcher, asked, copies, skips, top))

    group_sizes = np.bincount(groups + 1)
    for task, rows in zip(analogies, struck, strict=True):
        rankings = next(found)
        of_struck = [next(found) for _ in rows]
        answers = _answers(items, task.items[0])
        group = groups[answers[0]]
        last = group_sizes[group + 1] - (groups[items.base[task.items[0]]] == group)
        for scaling, (ranks, best, keys) in rankings.items():
            ahead = sum(int(other[scaling].ranks[0] <= ranks[0]) for other in of_struck)
            ranks = np.full_like(ranks, last) if set(answers) <= set(rows) else ranks - ahead
            shown = np.flatnonzero(~np.isin(best[0], rows))[:TOP]
            rankings[scaling] = Ranking(ranks, best[:, shown], keys[:, shown])
        yield task, rankings


def _has_one_example(task: Task) -> bool:
    return task.exemplars is not None and task.exemplars.shape == (1, 1)


def _answers(items: Items, item: int) -> list[int]:
    return [row for row in items.answers[item].tolist() if row >= 0]


def _struck_rows(items: Items, task: Task, groups: np.ndarray) -> list[int]:
    """The example's words that would otherwise compete."""
    assert task.exemplars is not None
    item, example = task.items[0], task.exemplars[0, 0]
    rows = {int(items.base[example]), *_answers(items, example)} - {int(items.base[item])}
    return sorted(row for row in rows if groups[row] == groups[items.answers[item, 0]])


def _as_items(items: Items, questions: list[tuple[Task, list[int]]]) -> tuple[Items, list[Task]]:
    """Each question as an item of its own, with the given rows for its answers."""
    originals = np.array([task.items[0] for task, _ in questions])
    answers = np.full((len(questions), max(len(rows) for _, rows in questions)), -1, np.int32)
    for at, (_, rows) in enumerate(questions):
        answers[at, : len(rows)] = rows
    asked = Items(*(column[originals] for column in items))._replace(answers=answers)
    return asked, [
        task._replace(items=np.array([at]), trained=None) for at, (task, _) in enumerate(questions)
    ]
