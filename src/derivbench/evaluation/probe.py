"""The spelling probe: how well can a word's letters be read from its vector?

A ridge regression learns to map vectors to bags of letter trigrams. The score is the share of
other words for which it comes nearer to their own spelling than to that of any of the rest.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from derivbench.compute import blas
from derivbench.evaluation import ngrams
from derivbench.spaces.space import Space

TRAINED = 20_000
TESTED = 2_000
CARRIES_SPELLING = 0.2
"""Between what spaces with and without subwords score; docs/protocol.md has the figures."""
NARROW_DIMENSIONS = 100  # so few hold less of any word's spelling, and get half the bar
FEWEST_HITS = 6  # chance gives one hit, whatever the number of words, and six once in 1,700 times


class Probe(NamedTuple):
    score: float
    chance: float
    words: int  # that were tested
    carries_spelling: bool


def measure(space: Space) -> Probe:
    rows, words = _sample(space)
    tested = min(TESTED, max(len(rows) // 3, 1))
    vectors = space.geometry.unit[rows].astype(np.float64)
    vectors -= vectors.mean(axis=0)
    bags = _trigram_bags(words)
    known = vectors[tested:]
    with blas.single_threaded():
        scatter = known.T @ known
        # One word's worth, and less where words outnumber dimensions: briefly trained subword
        # vectors keep their spelling in directions of very little variance.
        words_known = max(len(known), 1)
        penalty = max(np.trace(scatter) / words_known * min(len(scatter) / words_known, 1), 1e-12)
        # The map is only ever applied to the tested spellings, so those come first.
        targets = bags[:tested] @ (bags[tested:].T @ known)
        weights = np.linalg.solve(scatter + penalty * np.eye(len(scatter)), targets.T)
        similarity = vectors[:tested] @ weights  # [word, spelling]
    as_near = similarity >= similarity.diagonal()[:, None]
    hits = int((as_near.sum(axis=1) == 1).sum())
    score = hits / tested
    narrow = vectors.shape[1] <= NARROW_DIMENSIONS and tested >= TESTED // 2
    bar = CARRIES_SPELLING / 2 if narrow else CARRIES_SPELLING
    return Probe(score, 1 / tested, tested, score >= bar and hits >= FEWEST_HITS)


def _sample(space: Space) -> tuple[np.ndarray, list[str]]:
    """Random candidates, no two of them spelt alike. The run's seed has no say in them."""
    candidates = np.flatnonzero(space.geometry.groups >= 0)
    rows = np.random.default_rng(0).permutation(candidates)[: TRAINED + TESTED]
    row_of = dict(zip(ngrams.spellings(space, rows), rows.tolist(), strict=True))
    return np.array(list(row_of.values())), list(row_of)


def _trigram_bags(words: list[str]) -> sparse.csr_array:
    """Tf-idf weights at unit length, [word, trigram]."""
    word, hashes = ngrams.hashed(words, [3])
    trigram = np.unique(hashes, return_inverse=True)[1]
    bags = sparse.csr_array((np.ones(len(word)), (word, trigram)))
    words_with = np.bincount(bags.indices)
    bags.data *= 1 + np.log((1 + len(words)) / (1 + words_with[bags.indices]))
    lengths = np.sqrt(bags.power(2).sum(axis=1))
    bags.data /= np.repeat(lengths, np.diff(bags.indptr))
    return bags
