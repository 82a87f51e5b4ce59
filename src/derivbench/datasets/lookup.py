"""Finding the words of a pair list in a space."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from derivbench.config.datasets import PairSettings
from derivbench.corpora import tags
from derivbench.datasets import answers
from derivbench.spaces.space import Space

HABIT = 10  # cells with several answers, from which on a list's slashes all separate answers


class Found(NamedTuple):
    base: np.ndarray  # -1 where the word has no vector
    answers: list[dict[str, int]]  # each listed answer with its row or -1, in the order listed

    def answer_rows(self) -> list[list[int]]:
        """The distinct rows of the answers that have a vector."""
        distinct = (dict.fromkeys(listed.values()) for listed in self.answers)
        return [[row for row in rows if row >= 0] for rows in distinct]

    def share(self) -> float:
        """That of the pairs with a vector for the base and for an answer."""
        answered = [max(listed.values()) >= 0 for listed in self.answers]
        return float(np.mean((self.base >= 0) & answered))

    def words(self, pairs: pd.DataFrame) -> Iterator[tuple[str, bool]]:
        """Each listed word, and whether it has a vector."""
        bases = zip(pairs["base"].tolist(), self.base.tolist(), strict=True)
        for base, listed in zip(bases, self.answers, strict=True):
            yield from ((word, row >= 0) for word, row in (base, *listed.items()))


def find(pairs: pd.DataFrame, space: Space, settings: PairSettings) -> Found:
    def rows_of(words: list[str], word_tags: list[str]) -> list[int]:
        if settings.tagged:
            parts = [tags.split(word) for word in words]
            words = [lemma for lemma, _ in parts]
            word_tags = [tag for _, tag in parts]
        return list(space.find(words, word_tags).tolist())

    cells = pairs["derived"].tolist()
    derived_tags = _tags(pairs, "derived_pos")
    whole = rows_of(cells, derived_tags)
    found = [{cell: row} for cell, row in zip(cells, whole, strict=True)]

    separator = settings.separator
    several = _listing_several(cells, whole, separator)
    parts = [(at, word) for at in several for word in answers.split(cells[at], separator)]
    if parts:
        for at in several:
            found[at] = {}
        rows = rows_of([word for _, word in parts], [derived_tags[at] for at, _ in parts])
        for (at, word), row in zip(parts, rows, strict=True):
            found[at][word] = row

    base = rows_of(pairs["base"].tolist(), _tags(pairs, "base_pos"))
    return Found(np.array(base, np.int32), found)


def _listing_several(cells: list[str], rows: list[int], separator: str | None) -> list[int]:
    """The cells to split. `rows` are those of the cells as they stand.

    Large spaces have words such as km/h, but also black/green. So the list's other cells decide.
    """
    marked = [at for at, cell in enumerate(cells) if (separator or "/") in cell]
    unknown = [at for at in marked if rows[at] < 0]
    lists = sum(not answers.has_ending(cells[at]) for at in unknown)
    return marked if separator or lists >= HABIT else unknown


def _tags(pairs: pd.DataFrame, column: str) -> list[str]:
    return list(pairs[column].tolist()) if column in pairs else [""] * len(pairs)
