"""Refusing to score a remnant of a pair list."""

import pandas as pd

from derivbench.config.datasets import PairSettings
from derivbench.config.errors import InputError
from derivbench.corpora import tags
from derivbench.datasets import diagnosis, lookup
from derivbench.io import progress
from derivbench.spaces import encodings
from derivbench.spaces.space import Space

TOO_FEW = "pattern too small for the folds"
ONE_FAMILY = "pattern is mostly one word family"
FLOOR = 0.25


def check(
    pairs: pd.DataFrame, found: lookup.Found, space: Space, settings: PairSettings, name: str
) -> None:
    _check_encoding(pairs, found, space, settings, name)
    _mention_direction(pairs, settings, name)
    share = pairs["dropped"].isna().mean()
    if share > 1 - diagnosis.CURABLE and share >= (settings.min_coverage or 0):
        return
    reasons = pairs["dropped"].value_counts()
    state = (
        f"{name}: {len(pairs) - reasons.sum():,} of {len(pairs):,} pairs ({share:.0%}) can be "
        f"scored ({', '.join(f'{count:,} {reason}' for reason, count in reasons.items())})"
    )
    cure = diagnosis.cure(pairs, found, space, settings)
    floor = FLOOR if settings.min_coverage is None else settings.min_coverage
    is_accepted = cure is None or settings.min_coverage is not None
    if share > 0 and share >= floor and is_accepted:
        if share < 0.5:
            progress.say(f"{state}. {cure or diagnosis.missing_words(pairs, found)}".strip())
        return
    if cure is None:
        cure = _other_cause(pairs, found, space, str(reasons.index[0]) if len(reasons) else "")
    anyway = " To score what is left, lower `min_coverage` (--min-coverage)." if share else ""
    raise InputError(f"{state}. {cure}{anyway}")


def _other_cause(pairs: pd.DataFrame, found: lookup.Found, space: Space, reason: str) -> str:
    if reason == ONE_FAMILY:
        return (
            "Pairs that share a word are one family and stay in one fold. Remove the words that "
            "link so many pairs, or give folds of your own with `fold_column` (--fold-column)."
        )
    if reason.endswith("vector"):
        return (
            f"{diagnosis.missing_words(pairs, found)} The space has words such as "
            f"{diagnosis.listed(diagnosis.sample(space, 5), 5)}: is it of another language, or too "
            "small? Check `language` and `vectors`."
        )
    return "Check `candidates` and `folds` (--folds): a pattern needs a pair for each fold."


def _check_encoding(
    pairs: pd.DataFrame, found: lookup.Found, space: Space, settings: PairSettings, name: str
) -> None:
    words, hits = zip(*found.words(pairs), strict=True)
    if settings.tagged:
        words = tuple(tags.split(word)[0] for word in words)
    read_as = pairs.attrs.get("encodings", [])
    setting = "the dataset's `encoding` (--pairs-encoding)"
    encodings.check(name, words, hits, read_as, space, setting, bool(settings.encoding))


def _mention_direction(pairs: pd.DataFrame, settings: PairSettings, name: str) -> None:
    """Swapping base and derived costs no coverage, so nothing else would show it."""
    backwards = [
        (base, derived)
        for base, derived in zip(pairs["base"].tolist(), pairs["derived"].tolist(), strict=True)
        if len(derived) < len(base) and derived.casefold() in base.casefold()
    ]
    if len(backwards) > 0.6 * len(pairs) and not settings.reverse:
        examples = ", ".join(f"{base} → {derived}" for base, derived in backwards[:3])
        progress.say(
            f"{name}: most bases contain their derived word ({examples}). If the columns are "
            "swapped, set `reverse: true` (--reverse) or map them with `columns`"
        )
