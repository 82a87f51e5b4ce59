"""Why few pairs have vectors: the likely cause, examples of it, and the setting that mends it."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from derivbench.config.datasets import PairSettings
from derivbench.corpora import tags
from derivbench.datasets import lookup
from derivbench.io import case
from derivbench.spaces import encodings
from derivbench.spaces.space import Space

CURABLE = 0.1
"""A setting that would win this share of the pairs stops the run, whatever the coverage."""


class Suspect(NamedTuple):
    advice: str
    space: dict[str, Any]
    dataset: dict[str, Any]


def cure(
    pairs: pd.DataFrame, found: lookup.Found, space: Space, settings: PairSettings
) -> str | None:
    return (
        _by_settings(pairs, found, space, settings)
        or _by_columns(pairs, found, space, settings)
        or _by_recoding(pairs, found, space)
    )


def sample(space: Space, count: int) -> list[str]:
    step = len(space) // count + 1
    return space.labels(range(step // 2, len(space), step))


def listed(words: Iterable[str], count: int = 3) -> str:
    return ", ".join(f"{word!r:.60}" for word in islice(dict.fromkeys(words), count))


def missing_words(pairs: pd.DataFrame, found: lookup.Found) -> str:
    missing = listed(word for word, hit in found.words(pairs) if not hit)
    return f"Among the words without a vector are {missing}." if missing else ""


def _by_settings(
    pairs: pd.DataFrame, found: lookup.Found, space: Space, settings: PairSettings
) -> str | None:
    """Apply the suspects together, then name those without which fewer pairs are found."""

    def trial(chosen: list[Suspect]) -> lookup.Found:
        for_space = {key: value for one in chosen for key, value in one.space.items()}
        for_dataset = {key: value for one in chosen for key, value in one.dataset.items()}
        return lookup.find(pairs, space.as_if(**for_space), settings.model_copy(update=for_dataset))

    needed = list(_suspects(pairs, space, settings))
    best = trial(needed) if needed else found
    if best.share() < found.share() + CURABLE:
        return None
    for suspect in list(needed):
        rest = [other for other in needed if other is not suspect]
        if (without := trial(rest)).share() >= best.share():
            needed, best = rest, without
    lost = {word for word, hit in found.words(pairs) if not hit}
    won = listed(word for word, hit in best.words(pairs) if hit and word in lost)
    advice = " ".join(suspect.advice for suspect in needed)
    return f"{advice} That finds {won} and others, so that {best.share():.0%} would have vectors."


def _suspects(pairs: pd.DataFrame, space: Space, settings: PairSettings) -> Iterator[Suspect]:
    matching = space.matching
    labels = sample(space, 2000)
    words = [*pairs["base"].tolist(), *pairs["derived"].tolist()]
    spelled = "".join(words + labels)
    tagged = tags.looks_tagged(labels)
    if not matching.lowercase:
        is_lower = sum(word == tags.lower(word, tagged) for word in labels) > 0.99 * len(labels)
        cause = "The space is lower-cased" if is_lower else "The words differ in letter case"
        advice = f"{cause}: set `lowercase: true` on the space (--lowercase)."
        yield Suspect(advice, {"lowercase": True}, {})
    if "ı" in spelled and not case.has_dotless_i(matching.language):
        advice = (
            "In Turkish the lower case of I is ı: set the space's `language: tr` (--language tr)."
        )
        yield Suspect(advice, {"language": "tr"}, {})
    if tagged and not matching.tagged:
        advice = "The space's tokens are tagged: set `tagged: true` on it (--tagged-vectors)."
        yield Suspect(advice, {"tagged": True}, {})
    if tags.looks_tagged(words[:2000]) and not settings.tagged:
        advice = "The pairs' words are tagged: set `tagged: true` on the dataset (--tagged-pairs)."
        yield Suspect(advice, {}, {"tagged": True})
    if any(" " in word for word in words) and not matching.joiner:
        advice = 'The space joins phrases with _: set `joiner: "_"` on it (--joiner _).'
        yield Suspect(advice, {"joiner": "_"}, {})
    unusual = sum(not unicodedata.is_normalized("NFKC", word) for word in words + labels)
    if unusual > 0.005 * len(words + labels) and matching.unicode_form == "NFC":
        advice = (
            "The words differ in Unicode form, as ﬁ and fi do: set `unicode_form: NFKC` on the "
            "space (--unicode-form NFKC)."
        )
        yield Suspect(advice, {"unicode_form": "NFKC"}, {})


def _by_columns(
    pairs: pd.DataFrame, found: lookup.Found, space: Space, settings: PairSettings
) -> str | None:
    """Whether another column holds the words: many different ones, most of them in the space."""
    if pairs["dropped"].isna().mean() > 0.5:
        return None

    def known_words(column: str) -> int:
        cells = pairs[column].drop_duplicates().tolist()
        cells = [tags.split(cell)[0] for cell in cells] if settings.tagged else cells
        return int(np.count_nonzero(space.find(cells) >= 0))

    texts = [name for name in pairs.columns if pairs[name].dtype == "str" and name != "dropped"]
    known = {column: known_words(column) for column in texts}
    weaker = min(["base", "derived"], key=known.__getitem__)
    other = max((name for name in texts if name not in ("base", "derived")), key=known.__getitem__)
    if known[other] < 2 * known[weaker] + CURABLE * len(pairs):
        return None
    return (
        f"The columns seem swapped: {weaker} holds {listed(pairs[weaker])}, while {other} holds "
        f"words of the space, such as {listed(pairs[other])}. Map them with `columns` (--columns)."
    )


def _by_recoding(pairs: pd.DataFrame, found: lookup.Found, space: Space) -> str | None:
    lost = list(dict.fromkeys(word for word, hit in found.words(pairs) if not hit))
    misreading = encodings.doubly_encoded(lost[:2000], space)
    if misreading is None or len(misreading.examples) < CURABLE * min(len(pairs), 2000):
        return None
    return (
        f"An earlier program read the list in the wrong encoding, which left {misreading.shown()}. "
        "Export it again from its source, as UTF-8."
    )
