"""What the fast code must return, in plain float64 and with nothing imported from it."""

import numpy as np
from scipy.stats import norm


def unit(vectors):
    vectors = np.asarray(vectors, np.float64)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (vectors / np.where(lengths > 0, lengths, 1)).astype(np.float32).astype(np.float64)


def cosines(rows, vector):
    return (rows * vector).sum(axis=1)  # not BLAS, so that equal rows get equal values


def neighbors(rows, k):
    indices, values = [], []
    for own, vector in enumerate(rows):
        scores = cosines(rows, vector)
        order = np.argsort(-scores, kind="stable")
        indices.append(order[order != own][:k])
        values.append(scores[indices[-1]])
    return np.array(indices), np.array(values)


def prediction(method, base, train_bases, train_derived):
    offsets = train_derived - train_bases
    if method == "baseline":
        return unit(base)
    if method == "avgadd":
        return unit(base + offsets.mean(axis=0))
    nearest = np.argsort(-cosines(train_bases, base), kind="stable")
    return unit(base + offsets[nearest[: int(method.removeprefix("bestadd"))]].mean(axis=0))


def scaler(name, rows):
    """A function from a query to each row's scaled distance."""
    kind = name.rstrip("0123456789")
    k = int(name[len(kind) :] or 1)
    indices, values = neighbors(rows, k)
    near = np.maximum(1 - values, 0)
    if kind == "mp":
        others = np.array([np.delete(1 - cosines(rows, row), at) for at, row in enumerate(rows)])
        means, deviations = others.mean(axis=1), others.std(axis=1)
    if kind == "isf":
        for_words = np.array([np.exp(10 * cosines(rows, row)).sum() for row in rows])

    def scaled(query):
        distance = np.maximum(1 - cosines(rows, query), 0)
        own = np.sort(distance)[:k].clip(min=1e-6)
        match kind:
            case "none":
                return distance
            case "ls":
                return distance / np.sqrt(np.maximum(near.mean(axis=1), 1e-6)) / np.sqrt(own.mean())
            case "classic":  # the exponent of 1 - exp(-d² / σx σy), which cannot saturate
                return distance**2 / (np.maximum(near[:, -1], 1e-6) * own[-1])
            case "csls":
                return -(2 * (1 - distance) - values.mean(axis=1) - (1 - own.mean()))
            case "dsl":
                return 2 * distance - np.square(rows - rows[indices].mean(axis=1)).sum(axis=1)
            case "mp":
                mine = norm.logsf(distance, distance.mean(), distance.std())
                return -(mine + norm.logsf(distance, means, deviations))
            case "isf":
                for_query = np.exp(10 * (1 - distance))
                return -for_query / (for_query + for_words)

    return scaled


def rank(keys, base, answers):
    """Ties count against the answer, and the base is no candidate."""
    return int((np.delete(keys, base) <= keys[answers].min()).sum())


def ranks(predictions, row_of, vectors):
    """The rank for each row of a predictions table, from its words and folds alone."""
    rows = unit(vectors)
    scalers = {name: scaler(name, rows) for name in set(predictions["scaling"])}
    pairs = predictions.drop_duplicates(["pattern", "base", "derived"])
    listed = [
        (row_of[p.base], row_of[p.derived.split("/")[0]], p.pattern, p.fold)
        for p in pairs.itertuples()
    ]
    result = []
    for p in predictions.itertuples():
        train = np.array(sorted(x[:2] for x in listed if x[2] == p.pattern and x[3] != p.fold))
        bases, derived = rows[train[:, 0]], rows[train[:, 1]]
        query = prediction(p.method, rows[row_of[p.base]], bases, derived)
        answers = [row_of[word] for word in p.derived.split("/")]
        result.append(rank(scalers[p.scaling](query), row_of[p.base], answers))
    return result
