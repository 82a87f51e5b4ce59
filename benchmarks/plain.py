"""The scripts that a careful user would write with NumPy, SciPy and faiss."""

from collections import Counter
from itertools import islice

import faiss
import numpy as np
from scipy.sparse import coo_array

from harness import timed

BATCH = 512


def tune_faiss(unit):
    """Choose the number of queries per call. All at once take nearly twice as long."""
    global BATCH
    times = {}
    for BATCH in (128, 256, 384, 512, 768, 1024, 4096):
        times[BATCH] = timed(top, unit[:4096], unit[:100_000], 16, repeats=3)[0]
    BATCH = min(times, key=times.get)
    return BATCH


def top(queries, unit, k):
    """What IndexFlatIP.search runs, without the index's copy of the rows."""
    batches = np.split(queries, range(BATCH, len(queries), BATCH))
    found = [faiss.knn(batch, unit, k, faiss.METRIC_INNER_PRODUCT) for batch in batches]
    return [np.vstack(part) for part in zip(*found, strict=True)]


def without(bases, cosines, rows):
    """Top lists that are one place shorter, and do not hold their query's base."""
    order = np.argsort(rows == bases[:, None], axis=1, kind="stable")
    return np.take_along_axis(cosines, order, axis=1)[:, :-1]


def study(unit, mu, pairs):
    """Macro recall@5 of the ten configurations. Scaling uses an inner product too:
    -(1 - x.y) / sqrt(mu_y) = (x, 1) . (y, -1) / sqrt(mu_y)."""
    base, answer = (
        pairs["base_row"].to_numpy(),
        np.array([rows[0] for rows in pairs["answer_rows"]]),
    )
    names = ("baseline", "avgadd", "bestadd1", "bestadd3", "bestadd5")
    queries = {name: unit[base].copy() for name in names}
    for (pattern, fold), test in pairs.groupby(["pattern", "fold"]).indices.items():
        train = np.flatnonzero((pairs["pattern"] == pattern) & (pairs["fold"] != fold))
        offsets = unit[answer[train]] - unit[base[train]]
        nearest = np.argsort(-unit[base[test]] @ unit[base[train]].T, axis=1)
        queries["avgadd"][test] += offsets.mean(axis=0)
        for k in (1, 3, 5):
            queries[f"bestadd{k}"][test] += offsets[nearest[:, :k]].mean(axis=1)
    stacked = np.vstack(list(queries.values()))
    faiss.normalize_L2(stacked)
    scaled = np.c_[unit, -np.ones(len(unit), "f")] / np.sqrt(mu, dtype="f")[:, None]
    scores = {}
    for scaling, asked, rows in (
        ("none", stacked, unit),
        ("ls15", np.c_[stacked, np.ones(len(stacked), "f")], scaled),
    ):
        for method, found in zip(queries, np.split(top(asked, rows, 6)[1], 5), strict=True):
            hits = [a in own[own != b][:5] for own, b, a in zip(found, base, answer, strict=True)]
            scores[method, scaling] = pairs.assign(hit=hits).groupby("pattern")["hit"].mean().mean()
    return scores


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
