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
from derivbench.spaces.readers import chunk
from derivbench.spaces.space import Space
from derivbench.spaces.store import store


def narrow(spaces: Sequence[Space], which: int, folder: Path) -> Space:
    """Store `spaces[which]` with the shared words only, in an order that all of them share."""
    settings = VectorSettings.parse(
        {
            "lowercase": any(space.about["settings"]["lowercase"] for space in spaces),
            "tagged": all(space.about["settings"]["tagged"] for space in spaces),
            "joiner": spaces[0].about["settings"]["joiner"],
        }
    )
    words, rows = _shared(spaces, settings)
    groups = np.array([space.geometry.groups[r] for space, r in zip(spaces, rows, strict=True)])
    own = spaces[which]
    unit, kept = own.geometry.unit, rows[which]
    chunks = (chunk.Chunk(words[s], unit[kept[s]]) for s in chunk.spans(len(words), unit.shape[1]))
    with atomic.replacing(folder) as draft:
        store(chunks, draft, settings, own.about["source"])
        # Scaling unit rows again may move a last bit, and has lost their lengths.
        stored = np.load(draft / "unit.npy", mmap_mode="r+")
        for span in chunk.spans(*stored.shape):
            stored[span] = unit[kept[span]]
        np.save(draft / "lengths.npy", own.geometry.lengths[kept])
        if own.geometry.counts is not None:
            np.save(draft / "counts.npy", own.geometry.counts[kept])
        np.save(draft / "groups.npy", np.where(groups.min(axis=0) < 0, -1, groups.max(axis=0)))
    return Space(folder)


def _shared(spaces: Sequence[Space], settings: VectorSettings) -> tuple[list[str], np.ndarray]:
    """Words that every space has, such that no two of them share a row in any space."""
    lead = spaces[0].about["settings"]
    words = spaces[0].words.to_pylist()
    if lead["tagged"] and not settings.tagged:
        words = [tags.split(word)[0] for word in words]
    if settings.lowercase:
        words = [tags.lower(word, settings.tagged) for word in words]
    words = sorted(set(words))
    plain = [word.replace(lead["joiner"], " ") for word in words] if lead["joiner"] else words
    rows = np.array([spaces[0].find(words), *(space.find(plain) for space in spaces[1:])])
    present = np.flatnonzero((rows >= 0).all(axis=0))
    # Of words that share a row, prefer the one that most spaces name the row by, in lower case.
    spelled = pa.array(words, pa.large_string()).take(present)
    lower = pc.utf8_lower(spelled)
    named = np.sum(
        [
            pc.equal(pc.utf8_lower(s.words.take(r[present])), lower)
            for s, r in zip(spaces, rows, strict=True)
        ],
        axis=0,
    )
    chosen = present[np.lexsort((np.asarray(pc.not_equal(spelled, lower)), -named))]
    taken: list[set[int]] = [set() for _ in spaces]
    kept = []
    for at, own_rows in zip(chosen.tolist(), rows[:, chosen].T.tolist(), strict=True):
        if not any(row in used for row, used in zip(own_rows, taken, strict=True)):
            kept.append(at)
            for row, used in zip(own_rows, taken, strict=True):
                used.add(row)
    if len(kept) < 2:
        names = " and ".join(space.about["source"] for space in spaces)
        raise InputError(f"{names} share no words; check their `tagged` and `lowercase` settings")
    kept.sort()
    return [words[at] for at in kept], rows[:, kept]
