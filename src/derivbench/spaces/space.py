"""A stored space, memory-mapped.

The folder holds `unit.npy` (float32 rows at unit length), `lengths.npy`, `groups.npy`,
`words.arrow` and `space.json`. The word table starts with one word for each row, in row order;
further words that share a row follow. `counts.npy` is there if the corpus counts are known.

A space with other candidates is a folder with its own `groups.npy`, whose `vectors.json` says
where the rest lies.
"""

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
from derivbench.corpora import tags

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
        self.words: pa.Array = table["word"].chunk(0)
        self.rows: np.ndarray = _numbers(table["row"].chunk(0))

    def __len__(self) -> int:
        return len(self.geometry.unit)

    def labels(self, rows: Sequence[int] | np.ndarray) -> list[str]:
        return list(self.words.take(_arrow(rows)).to_pylist())

    def find(
        self, words: Sequence[str], word_tags: Sequence[str] | None = None, **settings: Any
    ) -> np.ndarray:
        """The row of each word, or -1. `settings` try out other values than the stored ones."""
        chosen = self.about["settings"] | settings
        words = [unicodedata.normalize("NFC", word) for word in words]
        if chosen["joiner"]:
            words = [word.replace(" ", chosen["joiner"]) for word in words]
        if chosen["tagged"]:
            return self._find_tagged(words, word_tags or [""] * len(words), chosen["lowercase"])
        words = [word.lower() for word in words] if chosen["lowercase"] else words
        found = dict(self._among(self.words, words))
        return np.array([found.get(word, -1) for word in words], np.int32)

    def _among(self, keys: pa.Array, wanted: list[str]) -> list[tuple[str, int]]:
        present = pc.indices_nonzero(pc.is_in(keys, value_set=pa.array(wanted, keys.type)))
        rows = self.rows[_numbers(present)].tolist()
        return list(zip(self.words.take(present).to_pylist(), rows, strict=True))

    def _find_tagged(self, words: list[str], word_tags: Sequence[str], lower: bool) -> np.ndarray:
        """The same tag, else the same word class; a word without a tag takes its first row."""
        given = list(zip(words, word_tags, strict=True))
        whole = [pair if pair[1] else tags.split(pair[0]) for pair in given]
        if lower:
            given, whole = ([(w.lower(), tag) for w, tag in pairs] for pairs in (given, whole))
        lemmas = pc.replace_substring_regex(self.words, r"(?s)^(.+)_[^_]+$", r"\1")
        found: dict[tuple[str, str | int], int] = {}
        for token, row in self._among(lemmas, [word for word, _ in given + whole]):
            lemma, tag = tags.split(token)
            for key in (tag, tags.word_class(tag), ""):
                found.setdefault((lemma, key), row)

        def look(word: str, tag: str) -> int:
            return found.get((word, tag), found.get((word, tags.word_class(tag)), -1))

        rows = (look(*a) if look(*a) >= 0 else look(*b) for a, b in zip(given, whole, strict=True))
        return np.fromiter(rows, np.int32, len(words))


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
