"""Running methods fold by fold. Test answers never enter this module's calls to a method."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from derivbench.compute import blas, cpus
from derivbench.config.errors import InputError
from derivbench.io import progress
from derivbench.methods.contract import Bases, Fold, Method, Scoring, Training, Vectors
from derivbench.spaces.unit import to_unit

BYTES_PER_THREAD = 100e6  # the ranker's, which needs the most
BATCH = 2048  # test bases in one call of a method
BRIEF = 4e-4
"""Calls of fewer seconds are mostly Python. Threads that made them side by side would spend more
time on handing over the interpreter than they save, so they take turns."""


class Items(NamedTuple):
    """The pairs that are scored, by rows, in an order that owes nothing to spelling."""

    pair: np.ndarray  # the place in the filtered pair list
    pattern: np.ndarray
    base: np.ndarray
    answers: np.ndarray  # padded with -1; the first one is trained on
    fold: np.ndarray

    def folds(self) -> list[int]:
        return sorted(set(self.fold[self.fold >= 0].tolist()))


class Task(NamedTuple):
    """One method's answer for some test pairs of one pattern and fold."""

    method: str
    items: np.ndarray
    scoring: Scoring
    exemplars: np.ndarray | None  # items
    trained: np.ndarray | None = None
    """The items that it was trained on, where these and `items` belong to the same `Items`."""


def items_of(pairs: pa.Table) -> Items:
    columns = pairs.select(["pattern", "base_row", "answer_rows", "fold", "dropped"]).to_pydict()
    kept = np.flatnonzero([reason is None for reason in columns["dropped"]])
    listed = [columns["answer_rows"][at] for at in kept]
    width = max(map(len, listed))
    answers = np.array([rows + [-1] * (width - len(rows)) for rows in listed], np.int32)
    _, pattern = np.unique(np.array(columns["pattern"])[kept], return_inverse=True)
    base = np.array(columns["base_row"])[kept]
    fold = np.array(columns["fold"])[kept]
    order = np.lexsort((answers[:, 0], base, pattern))
    return Items(kept[order], pattern[order], base[order], answers[order], fold[order])


def fold_of(
    space: Vectors, items: Items, training: np.ndarray, seed: int
) -> tuple[Fold, list[np.ndarray]]:
    """The fold that trains on the items marked in `training`, and each pattern's items in it."""
    by_pattern = _by_pattern(items, training)
    rows = np.column_stack([items.base, items.answers[:, 0]])
    return Fold(space, [rows[members] for members in by_pattern], seed), by_pattern


def _by_pattern(items: Items, marked: np.ndarray) -> list[np.ndarray]:
    """The marked items of each pattern."""
    chosen = np.flatnonzero(marked)
    chosen = chosen[np.argsort(items.pattern[chosen], kind="stable")]
    sizes = np.bincount(items.pattern[chosen], minlength=items.pattern.max() + 1)
    return np.split(chosen, sizes.cumsum()[:-1])


def outside(items: Items, fold: int, most: int | None, seed: int) -> np.ndarray:
    """Marks the items that train a fold. A draw of `most` per pattern includes all smaller ones."""
    marked = items.fold != fold
    if most is not None:
        random = np.random.default_rng([seed, fold])
        for members in _by_pattern(items, marked):
            marked[random.permutation(members)[most:]] = False
    return marked


def train(
    space: Vectors,
    items: Items,
    methods: Sequence[Method],
    seed: int,
    threads: int,
    training_pairs: int | None = None,
) -> Iterator[list[Task]]:
    """The tasks of each fold in turn. A pattern is trained on at most `training_pairs`."""
    groups = space.geometry.groups[items.answers[:, 0]]

    def batches(tested: np.ndarray) -> Iterator[np.ndarray]:
        """The answers of one batch compete in the same group of candidates."""
        for group in np.unique(groups[tested]):
            members = tested[groups[tested] == group]
            for span in cpus.spans(len(members), BATCH):
                yield members[span]

    turns = threading.Lock()

    def one_fold(number: int) -> list[Task]:
        fold, trained = fold_of(space, items, outside(items, number, training_pairs, seed), seed)
        tasks, was_brief = [], False
        for pattern, tested in enumerate(_by_pattern(items, items.fold == number)):
            known = fold[pattern]
            for batch in batches(tested):
                test = Bases(space, items.base[batch])
                with turns if was_brief else nullcontext():
                    started = time.thread_time()
                    tasks += [task(each, known, test, batch, trained[pattern]) for each in methods]
                    was_brief = time.thread_time() - started < BRIEF * len(methods)
        return tasks

    numbers = items.folds()
    # What is left of twice the space plus 500 MB, after the space, its index and the libraries.
    spare_bytes = 0.7 * space.unit.nbytes + 250e6
    threads = min(threads, max(int(spare_bytes / BYTES_PER_THREAD), 1))
    with blas.single_threaded():
        folds = cpus.in_order(one_fold, numbers, threads)
        yield from progress.counted(folds, "training", len(numbers))


def task(
    method: Method,
    known: Training,
    test: Bases,
    tested: np.ndarray,
    trained: np.ndarray,
) -> Task:
    """`tested` and `trained` are the items behind `test` and `known`."""
    scoring = _apply(method, known, test)
    exemplars = None if scoring.exemplars is None else trained[scoring.exemplars]
    return Task(method.name, tested, scoring, exemplars, trained)


def _apply(method: Method, known: Training, test: Bases) -> Scoring:
    """Call a method, check its answer, and scale its vectors to unit length."""
    answer = method.predict(known, test)
    scoring = answer if isinstance(answer, Scoring) else Scoring(answer)
    if scoring.combine and scoring.bias:
        raise InputError(f"method {method.name}: put the bias inside `combine`")
    if scoring.combine and scoring.when_scaled is not None:
        raise InputError(f"method {method.name}: `combine` takes no scaling; drop `when_scaled`")
    if scoring.view and (scoring.combine or scoring.bias or scoring.when_scaled is not None):
        raise InputError(f"method {method.name}: a `view` goes only with `queries` and `rerank`")
    terms = np.shape(scoring.queries)[1:2] if scoring.combine else ()
    shape = (len(test), *terms, (scoring.view or known.space).unit.shape[1])
    scoring = replace(scoring, queries=_unit_queries(method, scoring.queries, shape))
    if scoring.when_scaled is not None:
        scoring = replace(scoring, when_scaled=_unit_queries(method, scoring.when_scaled, shape))
    return scoring


def _unit_queries(method: Method, given: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    queries = np.asarray(given)
    if queries.shape != shape or queries.dtype.kind not in "fiu":
        raise InputError(
            f"method {method.name} returned {queries.dtype} {queries.shape}, not {shape}"
        )
    unit, lengths = to_unit(queries.reshape(-1, shape[-1]))
    if not np.isfinite(lengths).all():
        raise InputError(f"method {method.name} predicted NaN or infinity")
    return unit.reshape(shape)
