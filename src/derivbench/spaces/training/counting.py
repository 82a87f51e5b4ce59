"""Counting how often words stand near each other."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from derivbench.compute import cpus
from derivbench.compute.compiled import address, kernel, prefetch
from derivbench.config.spaces import TrainingSettings
from derivbench.spaces.training.lexicon import BREAK, Lexicon, frequent_words

BATCH = 1 << 27  # tokens counted at once, at least
PIECE = 1 << 19  # counts that one thread makes at a time


def count(
    blocks: Callable[[], Iterable[str]], settings: TrainingSettings, threads: int
) -> tuple[list[str], csr_array]:
    """The words by falling frequency, and how often each context stands in each one's window.

    Rare words are removed before windows are taken, and windows end with the line.
    """
    threads = min(threads, 8)
    words = frequent_words(blocks(), settings.min_count, threads)
    total = csr_array((len(words), min(len(words), settings.contexts)))
    batch, size = np.empty(0, np.int32), 0
    for ids in cpus.in_order(Lexicon(words).numbers, blocks(), threads):
        if size + len(ids) > len(batch):
            total = _added(total, batch[:size], settings.window, threads)
            # Each batch copies the counts so far. One as long as they are keeps the time linear.
            batch, size = np.empty(max(BATCH, min(total.nnz, 1 << 30), len(ids)), np.int32), 0
        batch[size : size + len(ids)] = ids
        size += len(ids)
    return words, _added(total, batch[:size], settings.window, threads)


def _added(total: csr_array, ids: np.ndarray, window: int, threads: int) -> csr_array:
    """The counts so far, plus those of a batch."""
    if not len(ids):
        return total
    words, contexts = total.shape
    starts, places = _occurrences(ids, words)
    earlier = total.indptr.astype(np.int64)
    room = np.r_[0, np.minimum(np.diff(starts) * 2 * window + np.diff(earlier), contexts).cumsum()]
    cuts = np.unique([0, *np.searchsorted(room, np.arange(0, room[-1], PIECE)), words])

    def rows(bounds: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        own = slice(bounds[0], bounds[1] + 1)
        old = slice(earlier[bounds[0]], earlier[bounds[1]])
        counted = total.data[old].astype(float), total.indices[old].astype(np.uint32)
        before = *counted, earlier[own] - old.start
        most = room[bounds[1]] - room[bounds[0]]
        return _windows(ids, starts[own], places, contexts, window, before, most)

    # Memory that is never written costs nothing, and is given back below.
    kind = np.min_scalar_type(int(total.data.max(initial=0)) + 2 * window * len(ids))
    values, columns = np.empty(room[-1], kind), np.empty(room[-1], np.int32)
    ends = [np.zeros(1, np.int64)]
    for own_values, own_columns, own_ends in cpus.in_order(rows, pairwise(cuts), threads):
        span = slice(ends[-1][-1], ends[-1][-1] + len(own_values))
        values[span], columns[span] = own_values, own_columns
        ends.append(span.start + own_ends)
    pointers = np.concatenate(ends).astype(np.int32 if ends[-1][-1] < 1 << 31 else np.int64)
    for array in (values, columns):
        array.resize(pointers[-1], refcheck=False)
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
    before: tuple[np.ndarray, np.ndarray, np.ndarray],
    most: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Visit each word's occurrences together, so that one small dense row takes its counts."""
    old_values, old_columns, old_starts = before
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
