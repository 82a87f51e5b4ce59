"""What kind of word a method puts first when it is wrong. Unlike a method, this reads spelling."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

KINDS = {
    "base_variant": "an inflection or case variant of the base",
    "answer_variant": "an inflection or case variant of the answer",
    "family": "another word of the family",
    "training_answer": "an answer from the pattern's training pairs",
    "right_affix": "the right affix on another stem",
    "hub": "a hub, which is among the top 10 for many pairs",
    "other": "something else",
}
"""In the order in which they are tried."""
SHORTEST_STEM = 3
LONGEST_ENDING = 3
HUB_LISTS = 10
HUB_FACTOR = 5


def hubs(occurrences: np.ndarray, candidates: float) -> np.ndarray:
    """Words that stand in at least 10 top lists, and in 5 times as many as the average one."""
    return occurrences >= max(HUB_LISTS, HUB_FACTOR * occurrences.sum() / candidates)


class Pair(NamedTuple):
    """Its words are spelt as in `Classifier`."""

    pattern: str
    base: str
    answer: str
    fold: int
    family: int


class Classifier:
    """Knows a dataset's pairs. All words are given in lower case and without a tag."""

    def __init__(self, pairs: list[Pair], language: str) -> None:
        self._lemmas = _lemmatiser(language)
        self._plain = cache(_without_accents)
        self._family_of = {word: pair.family for pair in pairs for word in (pair.base, pair.answer)}
        self._fold_of = {(pair.pattern, pair.answer): pair.fold for pair in pairs}
        added: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        for pair in pairs:
            added[pair.pattern][_affixes(self._plain(pair.base), self._plain(pair.answer))] += 1
        self._affixes = {pattern: seen.most_common(1)[0][0] for pattern, seen in added.items()}

    def kind(self, pair: Pair, word: str) -> str:
        """One of KINDS, but never a hub: that depends on the method, not on the words."""
        if variant := self._variant(pair, word):
            return variant
        if self._is_relative(pair, word):
            return "family"
        if self._fold_of.get((pair.pattern, word), pair.fold) != pair.fold:
            return "training_answer"
        prefix, suffix = self._affixes[pair.pattern]
        plain = self._plain(word)
        has_stem = len(plain) >= len(prefix) + SHORTEST_STEM + len(suffix)
        if (prefix or suffix) and has_stem and plain.startswith(prefix) and plain.endswith(suffix):
            return "right_affix"
        return "other"

    def _variant(self, pair: Pair, word: str) -> str | None:
        if word in (pair.base, pair.answer):
            return "base_variant" if word == pair.base else "answer_variant"
        if lemmas := self._lemmas(word):
            of_base, of_answer = pair.base in lemmas, pair.answer in lemmas
            if of_base or of_answer:
                return "answer_variant" if of_answer else "base_variant"
            return None
        if word in self._family_of:  # pair lists hold lemmas
            return None
        plain = self._plain(word)
        from_base = _changed_letters(self._plain(pair.base), plain)
        from_answer = _changed_letters(self._plain(pair.answer), plain)
        if from_base == from_answer == np.inf:
            return None
        return "base_variant" if from_base <= from_answer else "answer_variant"

    def _is_relative(self, pair: Pair, word: str) -> bool:
        """The list decides for its own words. Others must hold the base, or begin with its stem."""
        if word in self._family_of:
            return self._family_of[word] == pair.family
        base, word = self._plain(pair.base), self._plain(word)
        if len(base) > SHORTEST_STEM + 2 and base.isalpha() and word.startswith(base[:-2]):
            return True
        before, found, after = word.partition(base)
        long_enough = len(base) > SHORTEST_STEM or (len(base) == SHORTEST_STEM and not before)
        return bool(found) and long_enough and not after[:1].isdigit()


def _lemmatiser(language: str) -> Callable[[str], set[str]]:
    """From a word to its lemmas in simplemma's dictionary, where that has the language."""
    from simplemma.strategies import DictionaryLookupStrategy
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    dictionary = DictionaryLookupStrategy()

    @cache
    def lemmas(word: str) -> set[str]:
        if language not in SUPPORTED_LANGUAGES or not word.isalpha():
            return set()
        found = (dictionary.get_lemma(form, language) for form in (word, word.capitalize()))
        return {lemma.lower() for lemma in found if lemma}

    return lemmas


def _without_accents(word: str) -> str:
    """So that Äffchen begins like Affe."""
    if word.isascii():
        return word
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def _changed_letters(lemma: str, word: str) -> float:
    """The letters dropped and added, if the word could be the lemma with another ending."""
    stem = max(len(lemma) - LONGEST_ENDING + 1, SHORTEST_STEM)
    if len(lemma) < stem or not word.startswith(lemma[:stem]):
        return np.inf
    shared = stem
    while shared < len(lemma) and word.startswith(lemma[: shared + 1]):
        shared += 1
    dropped, added = lemma[shared:], word[shared:]
    if len(added) > LONGEST_ENDING or any(map(str.isdigit, dropped + added)):
        return np.inf
    return len(dropped) + len(added)


def _affixes(base: str, answer: str) -> tuple[str, str]:
    """What the answer has before and after its stretch of the base. Labels need not spell it."""
    for length in range(len(base), min(len(base), 2) - 1, -1):
        before, found, after = answer.partition(base[:length])
        if found:
            return before, after
    return "", ""
