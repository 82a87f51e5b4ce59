"""The accurate lemmatizer: spaCy's tagger and parser, which see each word in its sentence."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from derivbench.config.errors import InputError
from derivbench.corpora import orthography, sentences
from derivbench.corpora.dictionary import Memo

LONGEST = 20_000  # characters parsed at once; the parser's memory grows with them


class ParsingLemmatizer:
    """Gives each word as lemma_TAG, with the tags of Universal Dependencies."""

    def __init__(self, model: str, language: str, join_particles: bool, modernize: bool) -> None:
        self.nlp = _load(model, language)
        self._join_particles = join_particles
        modernizer = orthography.modernizer(language, modernize)
        self._modern_forms = Memo(modernizer.form if modernizer else str)
        self._modern_lemmas = Memo(modernizer.lemma if modernizer else str)

    def annotate(self, text: str) -> Iterator[str]:
        """A line of tokens for each line of text."""
        # The models were trained on today's spelling, so it is mended before they see it.
        text = re.sub(r"\w+", lambda word: self._modern_forms[word[0]], text)
        lines = [_stretches(line) for line in text.split("\n")[:-1]]
        parsed = self.nlp.pipe((stretch for line in lines for stretch in line), batch_size=64)
        for line in lines:
            tokens = [token for _ in line for token in self.tokens(next(parsed))]
            yield " ".join(filter(None, tokens))

    def tokens(self, document: Any) -> list[str]:
        """One for each of spaCy's. It is empty for punctuation and for a rejoined particle."""
        parsed = [
            sentences.Token(t.text, t.lemma_, t.pos_, t.tag_, str(t.i), str(t.head.i), t.dep_)
            for t in document
        ]
        lemmas = sentences.texts(parsed, lemmas=True, join_particles=self._join_particles)
        tokens = []
        for token, lemma in zip(parsed, lemmas, strict=True):
            is_word = lemma.strip() and any(map(str.isalnum, token.word))
            lemma = "_".join(self._modern_lemmas[lemma].split())
            tokens.append(f"{lemma}_{sentences.tag(token, as_class=False)}" if is_word else "")
        return tokens


def _stretches(line: str) -> list[str]:
    line = " ".join(line.split())
    return textwrap.wrap(line, LONGEST, break_on_hyphens=False) if len(line) > LONGEST else [line]


def _load(model: str, language: str) -> Any:
    try:
        import spacy
    except ImportError:
        raise InputError("`lemmatizer: spacy` needs: pip install 'derivbench[spacy]'") from None
    try:
        nlp = spacy.load(model, exclude=["ner"])
    except (OSError, ValueError) as error:
        raise InputError(
            f"spaCy cannot load {model!r}. Install it with `python -m spacy download {model}`, "
            f"or give its folder ({str(error).partition('.')[0]})"
        ) from None
    if nlp.lang not in (language, "xx"):
        raise InputError(f"{model} is a model of {nlp.lang!r}, but `language` is {language!r}")
    if not any("lemmatizer" in name for name in nlp.pipe_names):
        raise InputError(f"{model} has no lemmatizer; choose another `spacy_model`")
    return nlp
