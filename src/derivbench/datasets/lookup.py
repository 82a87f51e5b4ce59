"""Finding the words of a pair list in a space."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from derivbench.corpora import tags
from derivbench.spaces.space import Space


class Found(NamedTuple):
    base: np.ndarray  # -1 where the word has no vector
    answers: list[list[int]]  # those that have one, in the order listed

    def share(self) -> float:
        return float(np.mean((self.base >= 0) & [bool(rows) for rows in self.answers]))


def find(pairs: pd.DataFrame, space: Space, tagged: bool, /, **settings: Any) -> Found:
    """A slash separates several answers, unless the space has the word with its slash."""

    def rows(words: list[str], word_tags: list[str]) -> np.ndarray:
        if tagged:
            words, word_tags = (list(part) for part in zip(*map(tags.split, words), strict=True))
        return space.find(words, word_tags, **settings)

    base_tags, derived_tags = (
        pairs[name].tolist() if name in pairs else [""] * len(pairs)
        for name in ("base_pos", "derived_pos")
    )
    listed = pairs["derived"].tolist()
    whole = rows(listed, derived_tags).tolist()
    answers = [[row] if row >= 0 else [] for row in whole]
    parts = [
        (at, part.strip())
        for at, cell in enumerate(listed)
        if whole[at] < 0 and "/" in cell
        for part in cell.split("/")
    ]
    if parts:
        found = rows([part for _, part in parts], [derived_tags[at] for at, _ in parts])
        for (at, _), row in zip(parts, found.tolist(), strict=True):
            if row >= 0 and row not in answers[at]:
                answers[at].append(row)
    return Found(rows(pairs["base"].tolist(), base_tags), answers)
