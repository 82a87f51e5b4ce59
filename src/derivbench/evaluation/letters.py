"""The letters control: the same task in a space that has never seen a text.

Each word is the sum of random vectors, one for each of its letter 3- to 5-grams. So all that a
method scores here, it scores from spelling.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from derivbench.compute import cpus
from derivbench.compute.compiled import kernel
from derivbench.evaluation import ngrams, retrieval, training
from derivbench.methods.contract import Method, Vectors
from derivbench.search.scalings import Scalings
from derivbench.search.searcher import Searcher
from derivbench.spaces.space import Geometry, Space
from derivbench.spaces.unit import to_unit

DIMENSIONS = 300
LENGTHS = (3, 4, 5)
BITS = 12
WORDS_AT_ONCE = 2048


def ranks(
    space: Space, items: training.Items, methods: Sequence[Method], seed: int, threads: int
) -> pa.Table:
    """The unscaled rank of each tested pair's answer, with the columns of a file of ranks."""
    paired = np.append(items.base, items.answers[items.answers >= 0])
    letters = geometry(space, paired, threads)
    searcher = Searcher(letters, None, [Scalings()["none"]], threads)
    folds = training.train(Vectors(letters, None), items, methods, seed, threads)
    pairs, names, found = [], [], []
    for tasks in retrieval.passes(folds):
        for task, rankings in retrieval.retrieve(searcher, items, tasks, {}, top=1):
            pairs.append(items.pair[task.items])
            names += [task.method] * len(task.items)
            found.append(rankings["none"].ranks)
    return pa.table(
        {
            "pair": np.concatenate(pairs),
            "method": names,
            "scaling": pa.repeat("none", len(names)),
            "rank": np.concatenate(found),
            "cosine": pa.nulls(len(names), pa.float64()),
        }
    )


def geometry(space: Space, paired: np.ndarray, threads: int = 1) -> Geometry:
    """Letter vectors for the candidates and the `paired` rows. The others stay zero, and free."""
    rows = np.union1d(np.flatnonzero(space.geometry.groups >= 0), paired)
    unit = np.zeros((len(space), DIMENSIONS), np.float32)
    lengths = np.zeros_like(space.geometry.lengths)
    # An n-gram's vector is the product of a row from each of two tables of random signs. That
    # gives 16 million vectors from tables that fit the cache.
    coins = np.random.default_rng(0).integers(2, size=(2, 1 << BITS, DIMENSIONS), dtype=np.int8)
    signs = 2 * coins - 1

    # Where the case variants of a word share a row, any of them may be the one that names it.
    keep_case = len(space.words) == len(space)

    def fill(span: slice) -> None:
        chosen = rows[span]
        word, hashes = ngrams.hashed(ngrams.spellings(space, chosen, keep_case), LENGTHS)
        sums = np.zeros((len(chosen), DIMENSIONS), np.int16)
        _add_vectors(word, hashes, signs, sums)
        # One more for the word itself keeps words from tying that differ only in their tag.
        itself = (chosen + 1).astype(np.uint64) * ngrams.MULTIPLIER
        _add_vectors(np.arange(len(chosen)), itself, signs, sums)
        unit[chosen], lengths[chosen] = to_unit(sums.astype(np.float32))

    list(cpus.in_order(fill, cpus.spans(len(rows), WORDS_AT_ONCE), threads))
    return Geometry(unit, lengths, space.geometry.groups)


@kernel
def _add_vectors(
    words: np.ndarray, hashes: np.ndarray, signs: np.ndarray, sums: np.ndarray
) -> None:
    for at, word in enumerate(words):
        high = np.int64(hashes[at] >> np.uint64(64 - 2 * BITS))
        first = signs[0, high >> BITS]
        second = signs[1, high & ((1 << BITS) - 1)]
        vector = sums[word]
        for dimension in range(len(vector)):
            vector[dimension] += first[dimension] * second[dimension]
