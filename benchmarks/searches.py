"""The searches beside faiss, with the answers compared. Each step yields rows for `peers.py`."""

import numpy as np

import derivbench
import plain
from derivbench.config.project import STUDY
from derivbench.evaluation import retrieval, training
from derivbench.methods.contract import Vectors
from derivbench.methods.registry import Registry
from derivbench.search.ranks import Index
from derivbench.search.scalings import Affine, Scalings, mean_distance
from derivbench.search.searcher import Searcher
from derivbench.spaces.unit import to_unit
from harness import THREADS, clustered, default_space, pairs_of, table_of, timed

GERMAN, ENGLISH = "de_core_news_lg", "en_core_web_lg"
DATASETS = {GERMAN: ["pv-open", "kisselew-open"], ENGLISH: ["lazaridou-open"]}
ROWS, QUERIES = 50_000, 10_000  # of an awkward space


def compile_kernels():
    unit = to_unit(clustered(9000, 16))[0]
    table = derivbench.nearest_neighbors(unit, 15)
    _search(unit, table, unit[:999], np.arange(999), table.indices[:999, :1], 10)


def _neighbors(title, unit, k, repeats):
    """A row of the table, and the neighbors."""
    ours, table = timed(derivbench.nearest_neighbors, unit, k, repeats=repeats)
    theirs, cosines, _ = plain.sampled_top(unit, unit, k + 1)
    np.testing.assert_allclose(table.cosines[: len(cosines)], cosines[:, 1:], atol=5e-6)
    return (title, "faiss", theirs, ours), table


def _search(unit, table, queries, bases, answers, top):
    forms = [Affine(), Affine(np.sqrt(mean_distance(table)))]
    index = Index(unit, np.arange(len(unit)), forms, THREADS, table.indices)
    return index.search(queries, bases, answers, top)


def _faiss_agrees(unit, queries, bases, keys):
    """Its seconds for the top lists that have these plain distances."""
    seconds, cosines, rows = plain.sampled_top(queries, unit, keys.shape[1] + 1)
    expected = plain.without(bases[: len(rows)], cosines, rows)
    np.testing.assert_allclose(1 - keys[: len(rows)], expected, atol=5e-6)
    return seconds


def _first_rows(space, rows, repeats):
    unit = np.array(default_space(space).geometry.unit[:rows])
    yield _neighbors(f"Neighbors, {space[:2]}, {len(unit):,} rows", unit, 15, repeats)[0]


def neighbors(folder):
    return _first_rows(GERMAN, 100_000, repeats=2)


def all_neighbors(folder):
    return _first_rows(GERMAN, None, repeats=1)


def english_neighbors(folder):
    return _first_rows(ENGLISH, 100_000, repeats=2)


def ranks(folder):
    """The predictions of the study's five methods, ranked as a run does it: a dataset at a time."""
    methods = [Registry()[name] for name in STUDY]
    scalings = [Scalings()[name] for name in ("none", "ls15")]
    for space, datasets in DATASETS.items():
        geometry, table, trained = default_space(space).geometry, table_of(space), []
        unit = np.array(geometry.unit)  # reads it, so that neither side waits for the disk
        for dataset in datasets:
            items = training.items_of(pairs_of(dataset, space))
            folds = list(training.train(Vectors(geometry, None), items, methods, 0, THREADS))
            trained.append((items, folds))
        ours, found = timed(_retrieved, geometry, table, scalings, trained)
        queries, bases, keys = map(np.concatenate, zip(*found, strict=True))
        title = f"Ranks with and without scaling, {space[:2]}, {len(queries):,} queries"
        yield title, "faiss top 10", _faiss_agrees(unit, queries, bases, keys), ours


def _retrieved(geometry, table, scalings, trained):
    searcher = Searcher(geometry, table, scalings, THREADS)
    return [
        (task.scoring.queries, items.base[task.items], rankings["none"].keys)
        for items, folds in trained
        for tasks in retrieval.passes(folds)
        for task, rankings in retrieval.retrieve(searcher, items, tasks, {})
    ]


def _awkward_spaces():
    usual = clustered(ROWS, 300)
    for size in (50, 1024):
        yield f"{size:,} dimensions", clustered(ROWS, size), 15
    for k in (1, 15, 100):
        yield f"300 dimensions, k = {k}", usual, k
    yield "strongly anisotropic", usual + 10 * usual[0], 15
    yield "two huge coordinates", usual * np.where(np.arange(300) < 2, np.float32(100), 1), 15
    yield "50 groups of near-duplicates", usual[np.arange(ROWS) % 50] + usual / 1000, 15


def awkward(folder):
    for name, vectors, k in _awkward_spaces():
        unit = to_unit(vectors)[0]
        row, table = _neighbors(f"Neighbors, {name}", unit, k, repeats=1)
        yield row
        # Each query lies between a row and a random one. Nine in ten answers are that row's
        # neighbor, and the others are random, so that they lie halfway down.
        bases = np.arange(QUERIES)
        strangers = np.random.default_rng(0).integers(QUERIES, ROWS, (2, QUERIES))
        queries = to_unit(unit[bases] + unit[strangers[0]] / 2)[0]
        answers = np.where(bases % 10, table.indices[bases, 0], strangers[1])[:, None]
        ours, found = timed(_search, unit, table, queries, bases, answers, k, repeats=2)
        theirs = _faiss_agrees(unit, queries, bases, found.keys[0])
        yield f"Ranks, {name}", f"faiss top {k}", theirs, ours
