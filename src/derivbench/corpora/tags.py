"""Words written as lemma_POS, and the word classes that different tag sets agree on."""

import re
from functools import cache

from derivbench.io import case

CLASSES = ("N", "V", "A", "R", "other")
_SETS = (  # Universal Dependencies, Penn, STTS, DErivBase and MorphyNet
    "N|NOUN|NN|NNS|N[MFN]",
    "V|VERB|VB[A-Z]?|V[VAM][A-Z]*",
    "A|J|ADJ[AD]?|JJ[RS]?",
    "R|ADV|RB[RS]?",
)


def split(token: str) -> tuple[str, str]:
    """The lemma and the tag, which is empty where there is none."""
    lemma, _, tag = token.rpartition("_")
    return (lemma, tag) if lemma and tag else (token, "")


@cache
def word_class(tag: str) -> int:
    """The tag's place in CLASSES."""
    return next((i for i, tags in enumerate(_SETS) if re.fullmatch(tags, tag.upper())), len(_SETS))


@cache
def class_tag(tag: str) -> str:
    """N, V, A, R or X. Auxiliaries count as verbs, as they do in most tag sets."""
    return "NVARX"[word_class("V" if tag == "AUX" else tag)]


def looks_tagged(tokens: list[str]) -> bool:
    tagged = sum(word_class(split(token)[1]) < len(_SETS) for token in tokens)
    return tagged > 0.3 * len(tokens)


def lower(token: str, tagged: bool, language: str | None = None) -> str:
    lemma, tag = split(token) if tagged else (token, "")
    lemma = case.lower(lemma, language)
    return f"{lemma}_{tag}" if tag else lemma
