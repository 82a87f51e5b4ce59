"""What a spelling model is given, and what it returns."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from derivbench.config.spelling import Spelling
from derivbench.corpora import tags
from derivbench.spaces.space import Space


class Example(NamedTuple):
    """A pair in the space's spelling. A test pair's derived word is blank, and its row -1."""

    pattern: int
    base: str
    derived: str
    base_row: int
    derived_row: int
    offered: tuple[str, ...] = ()  # what other models proposed for a test pair


class Lexicon:
    """The candidates' spellings."""

    def __init__(self, space: Space) -> None:
        self.space = space
        words = space.words.to_pylist()
        if space.about["settings"]["tagged"]:
            words = [tags.split(word)[0] for word in words]
        self.rows: dict[str, tuple[int, ...]] = {}
        competing = (space.geometry.groups[space.rows] >= 0).tolist()
        for word, row, competes in zip(words, space.rows.tolist(), competing, strict=True):
            if competes:
                self.rows[word] = (*self.rows.get(word, ()), row)
        self._following: dict[str, list[str]] = {}

    def admits(self, word: str, example: Example) -> bool:
        return any(row != example.base_row for row in self.rows.get(word, ()))

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.rows)

    def after(self, word: str, count: int) -> list[str]:
        """The next words in alphabetical order."""
        at = bisect_right(self._sorted, word)
        return self._sorted[at : at + count]

    def following(self, start: str) -> list[str]:
        """The letters with which some word goes on after `start`."""
        if start not in self._following:
            words = self._sorted
            letters = []
            at = bisect_right(words, start)
            while at < len(words) and words[at].startswith(start):
                letters.append(words[at][len(start)])
                at = bisect_left(words, start + letters[-1] + "\U0010ffff", at + 1)
            self._following[start] = letters
        return self._following[start]


class Context(NamedTuple):
    lexicon: Lexicon
    settings: Spelling
    seed: int
    threads: int

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


Proposals = dict[str, float]
"""Words of the lexicon with their scores, higher first."""

Speller = Callable[[Sequence[Example], Sequence[Example], Context], list[Proposals]]
"""From one fold's training and test pairs to the proposals for each test pair."""


def by_pattern(examples: Sequence[Example]) -> dict[int, list[Example]]:
    groups: dict[int, list[Example]] = {}
    for example in examples:
        groups.setdefault(example.pattern, []).append(example)
    return groups
