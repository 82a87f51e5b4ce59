"""The letter n-grams of a space's words, as numbers, for the two spelling controls."""

from collections.abc import Sequence

import numpy as np

from derivbench.corpora import tags
from derivbench.spaces.space import Space

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # odd, so that each letter stirs all the high bits


def spellings(space: Space, rows: np.ndarray, keep_case: bool = False) -> list[str]:
    """The rows' words without their tags, and in lower case."""
    words = space.labels(rows)
    if space.matching.tagged:
        words = [tags.split(word)[0] for word in words]
    return words if keep_case else [word.lower() for word in words]


def hashed(words: Sequence[str], lengths: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Each n-gram of <word>: the word's place in the list, and a 64-bit hash of the letters."""
    marked = "".join([f"<{word}>" for word in words])
    letters = np.frombuffer(marked.encode("utf-32-le"), np.uint32)
    word_at = np.repeat(np.arange(len(words)), [len(word) + 2 for word in words])
    running = np.ones(len(letters), np.uint64)  # the hash of the n letters that start at each place
    places, hashes = [], []
    for n in range(1, max(lengths) + 1):
        last = letters[n - 1 :]
        running = (running[: len(last)] ^ last) * MULTIPLIER
        if n in lengths:
            word = word_at[: len(last)]
            inside = word == word_at[n - 1 :]
            places.append(word[inside])
            hashes.append(running[inside])
    return np.concatenate(places), np.concatenate(hashes)
