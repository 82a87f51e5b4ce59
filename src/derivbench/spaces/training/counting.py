"""Counting how often words stand near each other."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from derivbench.compute import cpus
from derivbench.compute.compiled import address, kernel, prefetch
from derivbench.config.corpora import TrainingSettings
from derivbench.spaces.training.lexicon import BREAK, Lexicon, frequent_words

BATCH = 1 << 27  # tokens counted at once, at least
PIECE = 1 << 19  # counts that one thread makes at a time

SparseRows = tuple[np.ndarray, np.ndarray, np.ndarray]  # values, their columns, the rows' bounds


def count(
    blocks: Callable[[], Iterable[str]], settings: TrainingSettings, threads: int
) -> tuple[dict[str, int], csr_array]:
    """The words' counts, falling, and how often each context stands in each word's window.

    Rare words are removed before windows are taken, and windows end with the line.
    """
    threads = min(threads, 8)
    words = frequent_words(blocks(), settings.min_count, threads)
    total = csr_array((len(words), min(len(words), settings.contexts)))
    batch = np.empty(0, np.int32)
    size = 0
    for ids in cpus.in_order(Lexicon(words).numbers, blocks(), threads):
        if size + len(ids) > len(batch):
            total = _added(total, batch[:size], settings.window, threads)
            # Each batch copies the counts so far. One as long as they are keeps the time linear.
            batch = np.empty(max(BATCH, min(total.nnz, 1 << 30), len(ids)), np.int32)
            size = 0
        batch[size : size + len(ids)] = ids
        size += len(ids)
    return words, _added(total, batch[:size], settings.window, threads)


def _added(total: csr_array, ids: np.ndarray, window: int, threads: int) -> csr_array:
    """The counts so far, plus those of a batch."""
    if not len(ids):
        return total
    words, contexts = total.shape
    starts, places = _occurrences(ids, words)
    old_starts = total.indptr.astype(np.int64)
    longest_rows = np.minimum(np.diff(starts) * 2 * window + np.diff(old_starts), contexts)
    capacity = np.r_[0, longest_rows.cumsum()]  # the entries before each row, at most
    cuts = np.unique([0, *np.searchsorted(capacity, np.arange(0, capacity[-1], PIECE)), words])

    def count_rows(bounds: tuple[int, int]) -> SparseRows:
        first, last = bounds
        old = slice(old_starts[first], old_starts[last])
        old_rows = (
            total.data[old].astype(float),
            total.indices[old].astype(np.uint32),
            old_starts[first : last + 1] - old.start,
        )
        most = capacity[last] - capacity[first]
        return _windows(ids, starts[first : last + 1], places, contexts, window, old_rows, most)

    # Memory that is never written costs nothing, and is given back below.
    largest_count = int(total.data.max(initial=0)) + 2 * window * len(ids)
    values = np.empty(capacity[-1], np.min_scalar_type(largest_count))
    columns = np.empty(capacity[-1], np.int32)
    ends = [np.zeros(1, np.int64)]
    size = 0
    for new_values, new_columns, new_ends in cpus.in_order(count_rows, pairwise(cuts), threads):
        values[size : size + len(new_values)] = new_values
        columns[size : size + len(new_values)] = new_columns
        ends.append(size + new_ends)
        size += len(new_values)
    pointers = np.concatenate(ends).astype(np.int32 if size < 1 << 31 else np.int64)
    values.resize(size, refcheck=False)
    columns.resize(size, refcheck=False)
    return csr_array((values, columns, pointers), total.shape)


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
    ids: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
    contexts: int,
    window: int,
    old_rows: SparseRows,
    most: int,
) -> SparseRows:
    """Visit each word's occurrences together, so that one small dense row takes its counts."""
    old_values, old_columns, old_starts = old_rows
    columns, values = np.empty(most + 1, np.uint32), np.empty(most, np.float64)
    row, ends = np.zeros(contexts + 1), np.zeros(len(starts) - 1, np.int64)
    size, one = np.uint64(0), np.uint64(1)
    row[contexts] = 1  # takes the words that are no contexts, and never looks new
    for word in range(len(ends)):
        first = size
        for at in range(old_starts[word], old_starts[word + 1]):
            columns[size], row[old_columns[at]] = old_columns[at], old_values[at]
            size += one
        for at in range(starts[word], starts[word + 1]):
            ahead = places[min(at + 24, len(places) - 1)]
            prefetch(address(ids, ahead - window))
            prefetch(address(ids, ahead + window))
            place = np.int64(places[at])
            for step in (-1, 1):
                for gap in range(1, min(window, place if step < 0 else window) + 1):
                    near = ids[np.uint64(place + step * gap)]
                    if near == BREAK:  # the last id is one
                        break
                    context = np.uint32(min(near, contexts))
                    columns[size] = context
                    size += np.uint64(row[context] == 0)
                    row[context] += 1
        ends[word] = size
        for at in range(first, size):
            values[at], row[columns[at]] = row[columns[at]], 0
    return values[:size], columns[:size].view(np.int32), ends
