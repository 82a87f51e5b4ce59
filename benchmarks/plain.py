"""The scripts that a careful user would write with NumPy, SciPy and faiss."""

from collections import Counter
from itertools import islice

import faiss
import numpy as np
from scipy.sparse import coo_array

from harness import timed

faiss.cvar.distance_compute_blas_threshold = 0  # below it, faiss is several times slower
BATCHES = (256, 512, 1024, 4096)


def top(queries, unit, k, batch):
    """What IndexFlatIP.search runs, without the index's copy of the rows."""
    batches = np.split(queries, range(batch, len(queries), batch))
    found = [faiss.knn(some, unit, k, faiss.METRIC_INNER_PRODUCT) for some in batches]
    return [np.vstack(part) for part in zip(*found, strict=True)]


def best_batch(unit, k):
    """The number of queries per call with which faiss is fastest."""
    rows = unit[: 3_000_000 // unit.shape[1]]
    return min(BATCHES, key=lambda batch: timed(top, unit[:4096], rows, k, batch)[0])


def sampled_top(queries, unit, k):
    """Faiss's seconds for all the queries, judging by the first 4,096, and its answer for those.

    It does the same work for every query, so its time grows with their number.
    """
    sample = queries[:4096]
    repeats = 2 if unit.size <= 30_000_000 else 1
    seconds, found = timed(top, sample, unit, k, best_batch(unit, k), repeats=repeats)
    return seconds * len(queries) / len(sample), *found


def without(bases, cosines, rows):
    """Top lists that are one place shorter, and do not hold their query's base."""
    order = np.argsort(rows == bases[:, None], axis=1, kind="stable")
    return np.take_along_axis(cosines, order, axis=1)[:, :-1]


def cooccurrences(path, window=5, min_count=5, contexts=50_000):
    frequency = Counter()
    with open(path) as file:
        for line in file:
            frequency.update(line.split())
    words = sorted(
        (w for w in frequency if frequency[w] >= min_count), key=lambda w: (-frequency[w], w)
    )
    number, total = {word: at for at, word in enumerate(words)}, 0
    with open(path) as file:
        while lines := list(islice(file, 250_000)):
            ids = []
            for line in lines:
                ids += [number[word] for word in line.split() if word in number] + [-1] * window
            ids = np.array(ids, np.int32)
            left = np.concatenate([ids[:-gap] for gap in range(1, window + 1)])
            right = np.concatenate([ids[gap:] for gap in range(1, window + 1)])
            real = (left >= 0) & (right >= 0)
            ones = np.ones(real.sum(), np.int32)
            total = total + coo_array((ones, (left[real], right[real])), (len(words),) * 2).tocsr()
    return (total + total.T)[:, :contexts]
