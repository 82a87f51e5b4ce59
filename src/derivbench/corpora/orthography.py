"""simplemma's dictionaries, and old spellings rewritten to theirs."""

import re
from collections.abc import Mapping

from simplemma.strategies import DEFAULT_DICTIONARY_FACTORY

from derivbench.config.errors import InputError
from derivbench.corpora import german, languages

REWRITES = 3  # in one word, at most
LONGEST = 40  # letters; what is longer is no word of the dictionary


def dictionary(language: str) -> Mapping[str, str]:
    """The lemma of each word form that simplemma lists."""
    try:
        return DEFAULT_DICTIONARY_FACTORY.get_dictionary(language)
    except ValueError:
        raise InputError(
            f"simplemma has no dictionary for the language {language!r}; "
            "use `lemmatizer: spacy`, or a corpus that has lemmas"
        ) from None


class Modernizer:
    def __init__(self, language: str) -> None:
        self._lemmas = dictionary(language)
        self._is_german = language == "de"
        self._rules = [(re.compile(old), new) for old, new in languages.OLD_SPELLINGS[language]]
        self._any_rule = re.compile("|".join(old.pattern for old, _ in self._rules))

    def form(self, word: str) -> str:
        """The word if the dictionary has it, else the nearest rewrite that it has, if any."""
        if self._is_german:
            word = german.LISTED_OLD_SPELLINGS.get(word, word)
        if len(word) > LONGEST or not self._any_rule.search(word) or self._known(word):
            return word
        spellings = [word]
        for _ in range(REWRITES):
            spellings = self._rewrites(spellings)
            for spelling in spellings:
                if self._known(spelling):
                    return spelling
        return word

    def lemma(self, lemma: str) -> str:
        """The dictionary has some lemmas in two spellings."""
        lemma = self.form(lemma)
        return german.with_modern_s(lemma, self._lemmas) if self._is_german else lemma

    def _rewrites(self, spellings: list[str]) -> list[str]:
        rewrites = []
        for spelling in spellings:
            rewrites += [old.sub(new, spelling) for old, new in self._rules if old.search(spelling)]
        return list(dict.fromkeys(rewrites))

    def _known(self, word: str) -> bool:
        if self._lemmas.get(word) or self._lemmas.get(word.lower()):
            return True
        return self._is_german and german.uninflected(word, self._lemmas) is not None


def modernizer(language: str, wanted: bool) -> Modernizer | None:
    return Modernizer(language) if wanted and language in languages.OLD_SPELLINGS else None
