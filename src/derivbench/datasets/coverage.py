"""Refusing to score a remnant, and finding the setting that would cure it."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from derivbench.config.datasets import PairSettings
from derivbench.config.errors import InputError
from derivbench.corpora import tags
from derivbench.datasets import lookup
from derivbench.io import progress
from derivbench.spaces.space import Space

TOO_FEW = "pattern too small for the folds"
ONE_FAMILY = "pattern is mostly one word family"
FLOOR = 0.25
CURABLE = 0.1
"""A setting that would win this share of the pairs stops the run, whatever the coverage."""


def check(
    pairs: pd.DataFrame, looked_up: lookup.Found, space: Space, settings: PairSettings, name: str
) -> None:
    share = pairs["dropped"].isna().mean()
    if share > 1 - CURABLE and share >= (settings.min_coverage or 0):
        return
    reasons = pairs["dropped"].value_counts()
    state = (
        f"{name}: {len(pairs) - reasons.sum():,} of {len(pairs):,} pairs ({share:.0%}) can be "
        f"scored ({', '.join(f'{count:,} {reason}' for reason, count in reasons.items())})"
    )
    found = looked_up.complete().mean()
    cure = _cure(pairs, space, settings, found)
    floor = FLOOR if settings.min_coverage is None else settings.min_coverage
    if share > 0 and share >= floor and (cure is None or settings.min_coverage is not None):
        if share < 0.5:
            progress.say(f"{state}. {cure or ''}")
        return
    if cure is None and found < floor:
        cure = (
            f"The space has words such as {', '.join(map(repr, _sample(space, 5)))}: is it of "
            "another language, or too small? Check `language` and `vectors`."
        )
    elif cure is None and reasons.index[0] == ONE_FAMILY:
        cure = (
            "Pairs that share a word are one family and stay in one fold. Remove the words that "
            "link so many pairs, or give folds of your own with `fold_column` (--fold-column)."
        )
    elif cure is None:
        cure = "Check `candidates` and `folds` (--folds): a pattern needs a pair for each fold."
    anyway = " To score what is left, lower `min_coverage` (--min-coverage)." if share else ""
    raise InputError(f"{state}. {cure}{anyway}")


def _sample(space: Space, count: int) -> list[str]:
    step = len(space) // count + 1
    return space.labels(range(step // 2, len(space), step))


def _cure(pairs: pd.DataFrame, space: Space, settings: PairSettings, found: float) -> str | None:
    """Apply the suspects together, then name those without which fewer pairs are found."""
    suspects = dict(_suspects(pairs, space))

    def share(chosen: list[str]) -> float:
        changes = {key: value for cure in chosen for key, value in suspects[cure].items()}
        tagged = changes.pop("tagged_pairs", settings.tagged)
        return float(
            lookup.find(pairs, space, settings.model_copy(update={"tagged": tagged}), **changes)
            .complete()
            .mean()
        )

    needed = list(suspects)
    best = share(needed) if needed else found
    if best < found + CURABLE:
        return None
    for cure in list(needed):
        if share(rest := [other for other in needed if other != cure]) >= best:
            needed = rest
    return f"{' '.join(needed)} Then {best:.0%} would have vectors."


def _suspects(pairs: pd.DataFrame, space: Space) -> Iterator[tuple[str, dict[str, Any]]]:
    sample = _sample(space, 2000)
    tagged = tags.looks_tagged(sample)
    if all(word == tags.lower(word, tagged) for word in sample if word.replace("_", "").isalpha()):
        advice = "The space is lower-cased: set `lowercase: true` on it (--lowercase)."
        yield advice, {"lowercase": True}
    if tagged:
        advice = "The space's tokens are tagged: set `tagged: true` on it (--tagged-vectors)."
        yield advice, {"tagged": True}
    if tags.looks_tagged(pairs["base"].tolist()[:2000]):
        advice = "The pairs' words are tagged: set `tagged: true` on the dataset (--tagged-pairs)."
        yield advice, {"tagged_pairs": True}
    if (pairs["base"] + pairs["derived"]).str.contains(" ").any():
        advice = 'The space joins phrases with _: set `joiner: "_"` on it (--joiner _).'
        yield advice, {"joiner": "_"}
