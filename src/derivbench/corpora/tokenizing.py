"""Splitting running text into words, a block at a time."""

import sys
import unicodedata
from functools import cache

import numpy as np

SENTENCE_MARKS = '.!?…:»«„“”"›‹‚।؟。'
CLAUSE_MARKS = ",;–—()[]،"
_JOINERS = "-'’\u200c"  # belong to a word when they stand between its letters
_WIDE_BLANKS = [blank for blank in map(chr, range(128, 0x3001)) if blank.isspace()]

# Shapes of type that are no different letters: the long s, the round r, a small e above a vowel,
# ligatures, and the soft hyphen.
_GLYPHS = {"ſ": "s", "ẜ": "s", "ꝛ": "r", "\u0364": "\u0308", "\xad": "", "\ufeff": ""}
_GLYPHS |= {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}


def normalized(text: str) -> str:
    """One way to write each letter."""
    if text.isascii():
        return text
    for glyph, letters in _GLYPHS.items():
        if glyph in text:
            text = text.replace(glyph, letters)
    return unicodedata.normalize("NFC", text)


def at_white_space(text: str) -> str:
    """The text with plain spaces for the blanks beyond ASCII, which trainers would not split at."""
    for blank in _WIDE_BLANKS:
        text = text.replace(blank, " ")
    return text


def words(text: str, marks: bool = False) -> str:
    """The text with spaces for all that lies between words. Line breaks stay.

    With `marks`, what ends a sentence becomes a full stop, and what ends a clause a comma.
    """
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    replaced = _replacements(marks).take(points)
    joiners = np.flatnonzero(replaced == 0)
    inside = joiners[(joiners > 0) & (joiners < len(points) - 1)]
    in_word = _word_characters()
    inside = inside[in_word[points[inside - 1]] & in_word[points[inside + 1]]]
    replaced[joiners] = ord(" ")
    replaced[inside] = points[inside]
    return str(replaced.data, "utf-32-le")


@cache
def _word_characters() -> np.ndarray:
    """For each code point, whether it is a letter, a mark, a digit or the underscore."""
    # Beyond these lie only unassigned planes, tags, variation selectors and private use.
    assigned = 0x40000
    categories = "".join(map(unicodedata.category, map(chr, range(assigned))))
    major = np.frombuffer(categories.encode(), "S1")[::2]
    in_word = np.zeros(sys.maxunicode + 1, bool)
    in_word[:assigned] = np.isin(major, [b"L", b"M", b"N"])
    in_word[ord("_")] = True
    return in_word


@cache
def _replacements(marks: bool) -> np.ndarray:
    """What each code point becomes. Zero stands for a joiner, which its neighbors decide."""
    points = np.arange(sys.maxunicode + 1, dtype=np.uint32)
    table = np.where(_word_characters(), points, np.uint32(ord(" ")))
    table[ord("\n")] = ord("\n")
    table[list(map(ord, _JOINERS))] = 0
    if marks:
        table[list(map(ord, SENTENCE_MARKS))] = ord(".")
        table[list(map(ord, CLAUSE_MARKS))] = ord(",")
    return table
