"""A stored space, memory-mapped.

The folder holds `unit.npy` (float32 rows at unit length), `lengths.npy`, `groups.npy`,
`words.arrow` and `space.json`. The word table starts with one word for each row, in row order;
further words that share a row follow. `counts.npy` and `frequency_ranks.npy` are there where
these are known.

A space with other candidates is a folder with its own `groups.npy`, whose `vectors.json` says
where the rest lies.
"""

import copy
import json
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from derivbench.config.errors import InputError
from derivbench.config.spaces import Matching
from derivbench.corpora import tags
from derivbench.io import case

FORMAT = 1


@dataclass(frozen=True)
class Geometry:
    """A space without its spelling, which is all that a method gets to see."""

    unit: np.ndarray
    lengths: np.ndarray
    groups: np.ndarray
    """Rows compete with the rows of their own group. Group -1 are not candidates."""
    counts: np.ndarray | None = None
    """How often each row's words occur in the corpus, where that is known; 0 for unlisted ones."""

    def candidate_sets(self) -> dict[int, np.ndarray]:
        present = np.flatnonzero(np.bincount(self.groups + 1)[1:])
        return {int(g): np.flatnonzero(self.groups == g).astype(np.int32) for g in present}


class Space:
    def __init__(self, folder: str | Path) -> None:
        self.folder = folder = Path(folder)
        try:
            stored = vectors_folder(folder)
            self.about: dict[str, Any] = json.loads((stored / "space.json").read_bytes())
            self.geometry = Geometry(
                unit=_mapped(stored / "unit.npy"),
                lengths=_mapped(stored / "lengths.npy"),
                groups=_mapped(folder / "groups.npy"),
                counts=_mapped(stored / "counts.npy") if (stored / "counts.npy").exists() else None,
            )
            table = pa.ipc.open_file(pa.memory_map(str(stored / "words.arrow"))).read_all()
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"{folder} is damaged ({error}); delete it and run again") from None
        if self.about["format"] > FORMAT:
            raise InputError(f"{folder} was stored by a newer derivbench; upgrade to open it")
        self.matching = Matching.parse(self.about["settings"])
        self.words: pa.Array = table["word"].chunk(0)
        self.rows: np.ndarray = _numbers(table["row"].chunk(0))

    def __len__(self) -> int:
        return len(self.geometry.unit)

    def labels(self, rows: Sequence[int] | np.ndarray) -> list[str]:
        return list(self.words.take(_arrow(rows)).to_pylist())

    @property
    def frequency_ranks(self) -> np.ndarray | None:
        """Each row's place by frequency, from 1, where the file's order is known to tell."""
        file = vectors_folder(self.folder) / "frequency_ranks.npy"
        return _mapped(file) if file.exists() else None

    def find(self, words: Sequence[str], word_tags: Sequence[str] | None = None) -> np.ndarray:
        """The row of each word, or -1."""
        matching = self.matching
        if matching.joiner:
            words = [word.replace(" ", matching.joiner) for word in words]
        if matching.tagged:
            return self._find_tagged(words, word_tags or [""] * len(words))
        words = normalised(words, matching)
        found = dict(self._among(self.words, words))
        return np.array([found.get(word, -1) for word in words], np.int32)

    def as_if(self, **settings: Any) -> "Space":
        """For trying out other settings: its `find` is what it would be had they been stored."""
        other = copy.copy(self)
        other.matching = self.matching.model_copy(update=settings)
        tagged_and_folded = other.matching.lowercase and other.matching.tagged
        if other.matching.unicode_form != self.matching.unicode_form or tagged_and_folded:
            other.words = pa.array(normalised(self.words.to_pylist(), other.matching))
        elif other.matching.lowercase:  # the usual trial, so Arrow does it
            dotless = "ı" if case.has_dotless_i(other.matching.language) else "i"
            other.words = pc.utf8_lower(pc.replace_substring(self.words, "I", dotless))
        return other

    def _among(self, keys: pa.Array, wanted: list[str]) -> list[tuple[str, int]]:
        present = pc.indices_nonzero(pc.is_in(keys, value_set=pa.array(wanted, keys.type)))
        rows = self.rows[_numbers(present)].tolist()
        return list(zip(self.words.take(present).to_pylist(), rows, strict=True))

    def _find_tagged(self, words: Sequence[str], word_tags: Sequence[str]) -> np.ndarray:
        """The same tag, else the same word class; a word without a tag takes its first row."""
        for_lemmas = self.matching.model_copy(update={"tagged": False})
        # A word that comes without a tag may be a bare lemma, or may carry its tag.
        as_given = list(zip(normalised(words, for_lemmas), word_tags, strict=True))
        tokens = normalised(words, self.matching)
        as_token = [
            given if given[1] else tags.split(token)
            for given, token in zip(as_given, tokens, strict=True)
        ]
        lemmas = pc.replace_substring_regex(self.words, r"(?s)^(.+)_[^_]+$", r"\1")
        found: dict[tuple[str, str | int], int] = {}
        for token, row in self._among(lemmas, [lemma for lemma, _ in as_given + as_token]):
            lemma, tag = tags.split(token)
            for key in (tag, tags.word_class(tag), ""):
                found.setdefault((lemma, key), row)

        def row_of(readings: tuple[tuple[str, str], ...]) -> int:
            for lemma, tag in readings:
                for key in (tag, tags.word_class(tag)):
                    if (lemma, key) in found:
                        return found[lemma, key]
            return -1

        return np.array([row_of(both) for both in zip(as_given, as_token, strict=True)], np.int32)


def normalised(words: Sequence[str], matching: Matching) -> list[str]:
    """Words as a space stores them."""
    result = list(words)
    if not unicodedata.is_normalized(matching.unicode_form, " ".join(result)):
        result = [unicodedata.normalize(matching.unicode_form, word) for word in result]
    if matching.lowercase:
        tagged, language = matching.tagged, matching.language
        result = [
            word if word.isascii() and word.islower() else tags.lower(word, tagged, language)
            for word in result
        ]
    return result


def vectors_folder(space: Path) -> Path:
    """Where a space's vectors lie: in its own folder, unless it only chose other candidates."""
    reference = space / "vectors.json"
    return space / json.loads(reference.read_bytes()) if reference.exists() else space


def _mapped(file: Path) -> np.ndarray:
    return np.asarray(np.load(file, mmap_mode="r"))


def _numbers(array: pa.Array) -> np.ndarray:
    return np.from_dlpack(array)  # to_numpy would import pandas, which most jobs can do without


def _arrow(rows: Sequence[int] | np.ndarray) -> pa.Array:
    numbers = np.ascontiguousarray(rows, np.int64)  # pa.array would import pandas as well
    return pa.Array.from_buffers(pa.int64(), len(numbers), [None, pa.py_buffer(numbers)])
