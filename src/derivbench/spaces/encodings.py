"""Noticing that a file was read in the wrong encoding, by the accented words that it loses.

Nothing here decides how a file is read. It only finds the evidence and the cure for a message.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from derivbench.config.errors import InputError
from derivbench.io.text import REPLACEMENT
from derivbench.spaces.space import Space

# The most common first, since several may fit.
_ENCODINGS = """utf-8 cp1252 cp1250 cp1251 cp1254 cp1257 cp1253 cp1255 cp1256 iso8859-2 iso8859-15
    iso8859-4 iso8859-5 iso8859-7 koi8-r mac-roman cp850 cp852 cp866 cp874 cp932 gbk big5 cp949
""".split()  # noqa: SIM905
_MOST_WORDS = 500


class Misreading(NamedTuple):
    encoding: str
    """The one that the file seems to be in."""
    examples: list[tuple[str, str]]
    """Each as it was read, and as it should be."""

    def shown(self) -> str:
        return ", ".join(f"{wrong!r} for {right!r}" for wrong, right in self.examples[:3])


def check(
    source: object,
    words: Sequence[str],
    found: Sequence[bool] | np.ndarray,
    read_as: Sequence[str],
    space: Space,
    setting: str,
    is_named: bool,
) -> None:
    """Stop if a list of words, or the space's file, would match better in another encoding.

    `read_as` are the list's encodings; `setting` would name one, and `is_named` if it did.
    """
    accented = {
        word: bool(hit) for word, hit in zip(words, found, strict=True) if not word.isascii()
    }
    sample = list(accented)[:: len(accented) // _MOST_WORDS + 1]
    lost = [word for word in sample if not accented[word]]
    if not lost:
        return
    kept = [word for word in sample if accented[word]]
    not_unicode = [encoding for encoding in read_as if not encoding.startswith("utf")]
    for encoding in not_unicode:
        if misreading := _of_list(lost, kept, encoding, space):
            strays = " (it has stray bytes)" if misreading.encoding == "utf-8" else ""
            raise InputError(
                f"{source}: is not clean UTF-8{strays}, and read as {encoding} it loses words that "
                f"the space has: {misreading.shown()}. Set {setting} to {misreading.encoding}, or "
                "save it as UTF-8"
            )
    if misreading := _of_space(lost, len(kept), space):
        raise InputError(
            f"{space.about['source']}: its words were read in the wrong encoding, as in "
            f"{misreading.shown()}. Set the space's `encoding` (--encoding) to the one that they "
            f"are in, perhaps {misreading.encoding}, or save them as UTF-8"
        )
    plain = [hit for word, hit in zip(words, found, strict=True) if word.isascii()]
    only_accents_fail = not kept and len(lost) >= 5 and 2 * sum(plain) > len(plain)
    if not_unicode and only_accents_fail and not is_named:
        raise InputError(
            f"{source}: is not clean UTF-8, and read as {not_unicode[0]} none of its accented "
            f"words, such as {lost[0]!r}, is in the space. Set {setting} to the one that it is in"
        )


def doubly_encoded(lost: Sequence[str], space: Space) -> Misreading | None:
    """For a list in clean UTF-8 that an earlier program misread, such as grÃ¼n."""
    accented = [word for word in lost if not word.isascii()]
    return _of_list(accented, [], "cp1252", space) if accented else None


def _of_list(lost: list[str], kept: list[str], read_as: str, space: Space) -> Misreading | None:
    words = lost + kept
    trials = [[_recoded(word, read_as, actual) for word in words] for actual in _ENCODINGS]
    hits = _found(trials, space)
    gains = hits.sum(axis=1) - len(kept)
    # Bytes are hardly ever valid UTF-8 by chance, so one such word shows a mixed file.
    gains[0] = max(gains[0], hits[0, : len(lost)].sum())
    best = int(gains.argmax())
    if gains[best] <= 0:
        return None
    won = np.flatnonzero(hits[best, : len(lost)])
    return Misreading(_ENCODINGS[best], [(lost[at], trials[best][at]) for at in won])


def _of_space(lost: list[str], kept: int, space: Space) -> Misreading | None:
    """Spaces made from the web hold some garbled words, so these must outnumber the sound ones."""
    if len(lost) <= kept:
        return None
    readings = dict.fromkeys(["utf-8", "cp1252", space.matching.encoding or "utf-8"])
    mistakes = [(actual, read_as) for actual in _ENCODINGS for read_as in readings]
    trials = [[_recoded(word, *mistake) for word in lost] for mistake in mistakes]
    hits = _found(trials, space)
    for at, (_, read_as) in enumerate(mistakes):
        if read_as == "utf-8":  # where that gives a sound word, it is the list that is garbled
            hits[at] &= [REPLACEMENT in word for word in trials[at]]
    best = int(hits.sum(axis=1).argmax())
    won = np.flatnonzero(hits[best])
    if len(won) <= kept:
        return None
    return Misreading(mistakes[best][0], [(trials[best][at], lost[at]) for at in won])


def _recoded(word: str, written_as: str, read_as: str) -> str:
    """Empty, which no space has, where the word cannot be written so."""
    try:
        return word.encode(written_as).decode(read_as, "replace")
    except UnicodeError:
        return ""


def _found(trials: list[list[str]], space: Space) -> np.ndarray:
    rows = space.find([word for words in trials for word in words])
    return (rows >= 0).reshape(len(trials), -1)
