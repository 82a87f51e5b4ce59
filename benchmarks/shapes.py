"""The searches beside faiss on awkward generated spaces, to find outliers.

python benchmarks/shapes.py
"""

import numpy as np

import derivbench
import harness
import plain
from derivbench.search.ranks import Index
from derivbench.search.scalings import Affine, mean_distance
from derivbench.spaces.unit import to_unit
from harness import THREADS, clustered, header, row, timed

ROWS, QUERIES = 50_000, 10_000


def cases():
    usual = clustered(ROWS, 300)
    yield from ((f"{size:,} dimensions", clustered(ROWS, size), 15) for size in (50, 1024))
    yield from (("300 dimensions", usual, k) for k in (1, 15, 100))
    yield "Strongly anisotropic", usual + 10 * usual[0], 15
    yield "Two huge coordinates", usual * np.where(np.arange(300) < 2, np.float32(100), 1), 15
    yield "50 groups of near-duplicates", usual[np.arange(ROWS) % 50] + usual / 1000, 15


def compared(unit, k):
    """Ours and faiss's seconds for all neighbors, then for ranks and top lists."""
    ours, table = timed(derivbench.nearest_neighbors, unit, k, repeats=3)
    theirs, (cosines, _) = timed(plain.top, unit, unit, k + 1, repeats=2)
    np.testing.assert_allclose(table.cosines, cosines[:, 1:], atol=5e-6)
    yield ours, theirs
    # Each query lies between a row and a random one. Nine in ten answers are that row's neighbor,
    # and the others are random, so that they lie halfway down.
    random, bases = np.random.default_rng(0), np.arange(QUERIES)
    strangers = random.integers(QUERIES, ROWS, (2, QUERIES))
    queries = to_unit(unit[bases] + unit[strangers[0]] / 2)[0]
    answers = np.where(bases % 10, table.indices[bases, 0], strangers[1])[:, None]
    forms = [Affine(), Affine(np.sqrt(mean_distance(table)))]

    def search():
        return Index(unit, np.arange(ROWS), forms, THREADS).search(queries, bases, answers, k)

    ours, found = timed(search, repeats=3)
    theirs, (cosines, rows) = timed(plain.top, queries, unit, k + 1, repeats=2)
    np.testing.assert_allclose(1 - found.keys[0], plain.without(bases, cosines, rows), atol=5e-6)
    yield ours, theirs


if __name__ == "__main__":
    harness.with_best_blas()
    plain.tune_faiss(to_unit(clustered(100_000, 300))[0])
    header(f"{ROWS:,} rows", "k", "Neighbors", "Faster than faiss", "Ranks", "Faster than faiss")
    for name, vectors, k in cases():
        times = compared(to_unit(vectors)[0], k)
        row(
            name,
            k,
            *(c for ours, theirs in times for c in (f"{ours:.2f} s", f"{theirs / ours:.1f}x")),
        )
