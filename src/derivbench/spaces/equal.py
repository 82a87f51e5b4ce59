"""Narrowing several spaces to the same words, so that they are compared on equal terms."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from derivbench.config.errors import InputError
from derivbench.config.spaces import VectorSettings
from derivbench.corpora import tags
from derivbench.io import atomic
from derivbench.spaces.readers.chunk import Chunk, spans
from derivbench.spaces.space import Space, normalised
from derivbench.spaces.store import store


def narrow(spaces: Sequence[Space], which: int, folder: Path) -> Space:
    """Store `spaces[which]` with the shared words only, in an order that all of them share."""
    matchings = [space.matching for space in spaces]
    settings = VectorSettings(
        language=next((one.language for one in matchings if one.language), None),
        lowercase=any(one.lowercase for one in matchings),
        tagged=all(one.tagged for one in matchings),
        joiner=matchings[0].joiner,
        unicode_form=matchings[0].unicode_form,
    )
    words, rows = _shared(spaces, settings)
    groups = np.array([space.geometry.groups[r] for space, r in zip(spaces, rows, strict=True)])
    space, kept = spaces[which], rows[which]
    unit = space.geometry.unit
    chunks = (Chunk(words[span], unit[kept[span]]) for span in spans(len(words), unit.shape[1]))
    with atomic.replacing(folder) as draft:
        store(chunks, draft, settings, space.about["source"])
        # Scaling unit rows again may move a last bit, and has lost their lengths.
        stored = np.load(draft / "unit.npy", mmap_mode="r+")
        for span in spans(*stored.shape):
            stored[span] = unit[kept[span]]
        for name, by_row in (
            ("lengths", space.geometry.lengths),
            ("counts", space.geometry.counts),
            ("frequency_ranks", space.frequency_ranks),
        ):
            if by_row is not None:
                np.save(draft / f"{name}.npy", by_row[kept])
        # A word competes only if it does so in every space.
        np.save(draft / "groups.npy", np.where(groups.min(axis=0) < 0, -1, groups.max(axis=0)))
    return Space(folder)


def _shared(spaces: Sequence[Space], settings: VectorSettings) -> tuple[list[str], np.ndarray]:
    """Words that every space has, and their rows in each, such that no two share a row."""
    first, *others = spaces
    words = first.words.to_pylist()
    if first.matching.tagged and not settings.tagged:
        words = [tags.split(word)[0] for word in words]
    words = sorted(set(normalised(words, settings)))
    joiner = first.matching.joiner
    phrases = [word.replace(joiner, " ") for word in words] if joiner else words
    rows = np.array([first.find(words), *(space.find(phrases) for space in others)])
    kept = _one_to_a_row(_by_preference(spaces, words, rows), rows)
    if len(kept) < 2:
        names = " and ".join(space.about["source"] for space in spaces)
        raise InputError(f"{names} share no words; check their `tagged` and `lowercase` settings")
    return [words[at] for at in kept], rows[:, kept]


def _by_preference(spaces: Sequence[Space], words: list[str], rows: np.ndarray) -> np.ndarray:
    """The words that all spaces have. First come those that most spaces name their row by,
    and among these the ones in lower case."""
    present = np.flatnonzero((rows >= 0).all(axis=0))
    spelled = pa.array(words, pa.large_string()).take(present)
    lower = pc.utf8_lower(spelled)
    votes = np.zeros(len(present), int)
    for space, space_rows in zip(spaces, rows, strict=True):
        labels = pc.utf8_lower(space.words.take(space_rows[present]))
        votes += np.asarray(pc.equal(labels, lower))
    has_capitals = np.asarray(pc.not_equal(spelled, lower))
    return present[np.lexsort((has_capitals, -votes))]


def _one_to_a_row(order: np.ndarray, rows: np.ndarray) -> list[int]:
    taken: list[set[int]] = [set() for _ in rows]
    kept = []
    for at, word_rows in zip(order.tolist(), rows[:, order].T.tolist(), strict=True):
        if not any(row in used for row, used in zip(word_rows, taken, strict=True)):
            kept.append(at)
            for row, used in zip(word_rows, taken, strict=True):
                used.add(row)
    return sorted(kept)
