"""How often a space's words occur in its corpus."""

from pathlib import Path

import numpy as np

from derivbench.config.errors import InputError
from derivbench.io import text
from derivbench.spaces.space import Space


def by_row(space: Space, file: Path) -> np.ndarray:
    """From lines of a word and its count. Words that share a row add up."""
    words, counts = [], []
    for line in text.read_words(file):
        *word, count = line.rsplit(None, 1)
        if not word or not count.isdecimal():
            raise InputError(f"{file}: expected a word and its count, not {line!r:.80}")
        words.append(word[0])
        counts.append(float(count))
    rows = space.find(words)
    known = rows >= 0
    if not known.any():
        raise InputError(f"{file}: none of its words is in the space; check `counts`")
    return np.bincount(rows[known], np.array(counts)[known], minlength=len(space))
