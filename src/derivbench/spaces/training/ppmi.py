"""Count vectors: smoothed positive PMI, then a truncated SVD (Levy, Goldberg and Dagan 2015)."""

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, vstack
from scipy.sparse.linalg import LinearOperator, svds

from derivbench import cpus
from derivbench.compiled import address, kernel, prefetch
from derivbench.errors import InputError
from derivbench.spaces.spec import Training

SMOOTHING = 0.75
BATCH = 1 << 25  # tokens counted at once
BREAK = -1


def train(
    blocks: Callable[[], Iterable[str]], settings: Training, threads: int
) -> tuple[list[str], np.ndarray]:
    words, matrix = count(blocks, settings, threads)
    if min(matrix.shape) <= settings.dimensions:
        raise InputError(
            f"{min(matrix.shape)} context words occur {settings.min_count} times, too few for "
            f"{settings.dimensions} dimensions; lower `dimensions` or `min_count`"
        )
    _weigh(matrix)
    return words, _reduce(matrix, settings)


def count(
    blocks: Callable[[], Iterable[str]], settings: Training, threads: int
) -> tuple[list[str], csr_array]:
    """The words by falling frequency, and how often each context stands in each one's window.

    Rare words are removed before windows are taken, and windows end with the line.
    """
    threads = min(threads, 8)
    words = _vocabulary(blocks(), settings.min_count, threads)
    numbers = {word: number for number, word in enumerate(words)}
    shape = (len(words), min(len(words), settings.contexts))

    def encode(block: str) -> np.ndarray:
        tokens, ends = _tokens(block)
        local = np.array([numbers.get(w, -2) for w in tokens.dictionary.to_pylist()], np.int32)
        ids = np.insert(local[tokens.indices.to_numpy()], ends, BREAK)
        return ids[ids != -2]

    def tally(ids: np.ndarray) -> csr_array:
        starts, places = _occurrences(ids, len(words))
        cuts = np.searchsorted(starts, np.linspace(0, starts[-1], 8 * threads + 1)[1:-1])

        def rows(bounds: tuple[int, int]) -> csr_array:
            own = starts[bounds[0] : bounds[1] + 1]
            counts = _windows(ids, own, places, shape[1], settings.window)
            return csr_array(counts, (len(own) - 1, shape[1]))

        return vstack(list(cpus.in_order(rows, pairwise([0, *cuts, len(words)]), threads)))

    # Sums of like size are merged, so each count is moved only a logarithmic number of times.
    sums: list[csr_array] = []
    for part in map(tally, _batches(cpus.in_order(encode, blocks(), threads))):
        while sums and sums[-1].nnz <= 2 * part.nnz:
            part = part + sums.pop()
        sums.append(part)
    return words, reduce(operator.add, sums[::-1] or [csr_array(shape)])


def _tokens(block: str) -> tuple[pa.DictionaryArray, np.ndarray]:
    """The block's tokens, and the place where each of its lines ends."""
    lines = pc.ascii_split_whitespace(pc.split_pattern(pa.array([block]), "\n").flatten())
    return lines.flatten().dictionary_encode(), lines.offsets.to_numpy()[1:]


def _vocabulary(blocks: Iterable[str], min_count: int, threads: int) -> list[str]:
    def tally(block: str) -> pa.Table:
        tokens = _tokens(block)[0]
        return pa.table({"word": tokens.dictionary, "n": np.bincount(tokens.indices.to_numpy())})

    def merge(tables: list[pa.Table]) -> pa.Table:
        grouped = pa.concat_tables(tables).group_by("word", use_threads=False)
        return grouped.aggregate([("n", "sum")]).rename_columns({"n_sum": "n"})

    tables = [tally("")]
    for table in cpus.in_order(tally, blocks, threads):
        tables.append(table)
        if sum(map(len, tables)) > 4 * len(tables[0]) + (1 << 20):
            tables = [merge(tables)]
    frequent = merge(tables).filter((pc.field("n") >= min_count) & (pc.field("word") != ""))
    return list(frequent.sort_by([("n", "descending"), ("word", "ascending")])["word"].to_pylist())


def _batches(parts: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    held: list[np.ndarray] = []
    for part in parts:
        held.append(part)
        if sum(map(len, held)) >= BATCH:
            yield np.concatenate(held)
            held = []
    if held:
        yield np.concatenate(held)


@kernel
def _occurrences(ids: np.ndarray, words: int) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort: word w stands at places[starts[w] : starts[w + 1]]."""
    starts = np.zeros(words + 2, np.int64)
    for word in ids:
        if word != BREAK:
            starts[word + 2] += 1
    starts = np.cumsum(starts)
    places = np.empty(starts[-1], np.int32)
    for place, word in enumerate(ids):
        if word != BREAK:
            places[starts[word + 1]] = place
            starts[word + 1] += 1
    return starts[:-1], places


@kernel
def _windows(
    ids: np.ndarray, starts: np.ndarray, places: np.ndarray, contexts: int, window: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Visit each word's occurrences together, so that one small dense row takes its counts."""
    room = np.minimum(np.diff(starts) * 2 * window, contexts).sum() + 1
    columns, values = np.empty(room, np.int32), np.empty(room, np.float64)
    row, ends = np.zeros(contexts + 1, np.int32), np.zeros(len(starts), np.int32)
    size = np.uint64(0)
    row[contexts] = 1  # takes the words that are no contexts, and never looks new
    for word in range(len(starts) - 1):
        for at in range(starts[word], starts[word + 1]):
            ahead = places[min(at + 12, len(places) - 1)]
            prefetch(address(ids, ahead - window))
            prefetch(address(ids, ahead + window))
            for step in (-1, 1):
                near = np.int64(places[at])
                for _ in range(window):
                    near += step
                    if ids[near] == BREAK:  # also at -1, since the last id is one
                        break
                    context = np.uint32(min(ids[near], contexts))
                    columns[size] = context
                    size += np.uint64(row[context] == 0)
                    row[context] += 1
        ends[word + 1] = size
        for at in range(ends[word], ends[word + 1]):
            values[at], row[columns[at]] = row[columns[at]], 0
    return values[: ends[-1]], columns[: ends[-1]], ends


def _weigh(matrix: csr_array) -> None:
    """In place: max(0, log(P(context | word) / P(context))), with P(context) flattened."""
    matrix.sort_indices()
    prior = matrix.sum(axis=0) ** SMOOTHING
    matrix.data /= np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    matrix.data /= (prior / max(prior.sum(), 1))[matrix.indices]
    np.log(matrix.data.clip(min=1), out=matrix.data)
    matrix.eliminate_zeros()
    if not matrix.nnz:
        raise InputError("the corpus has no two words on one line; check `corpus_format`")


def _reduce(matrix: csr_array, settings: Training) -> np.ndarray:
    """U times the root of the singular values. The start is seeded, so it is repeatable."""
    forward = matrix.astype(np.float32)
    backward = forward.T.tocsr()
    products = LinearOperator(
        forward.shape, forward.dot, backward.dot, forward.dot, np.float32, backward.dot
    )
    start = np.random.default_rng(settings.seed).standard_normal(min(matrix.shape))
    left, values, _ = svds(products, settings.dimensions, v0=start, tol=1e-3)
    order = np.argsort(-values)
    vectors = left[:, order] * np.sqrt(values[order])
    vectors[np.diff(forward.indptr) == 0] = 0  # rounding noise would give these a direction
    return np.asarray(vectors)
