"""Turning a stream of words and vectors into a stored space."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from derivbench.compute import cpus
from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.config.spaces import Matching, VectorSettings
from derivbench.io import atomic, progress
from derivbench.io.text import REPLACEMENT
from derivbench.spaces import candidates, counts
from derivbench.spaces.readers.chunk import Chunk
from derivbench.spaces.space import FORMAT, Space, normalised
from derivbench.spaces.unit import to_unit


def store(
    chunks: Iterable[Chunk],
    folder: Path,
    settings: VectorSettings,
    source: str,
    threads: int = 1,
) -> Space:
    """`source` names the input in messages."""
    with atomic.replacing(folder) as draft:
        draft.mkdir()
        with open(draft / "unit.npy", "wb") as file:
            rows = _Rows(file, settings, source)
            cpus.in_background(file.write, (rows.add(chunk).data for chunk in chunks), threads)
            rows.finish()
        np.save(draft / "lengths.npy", np.concatenate(rows.lengths))
        words = pa.array(rows.labels + list(rows.aliases), pa.large_string())
        numbers = np.r_[: len(rows.labels), list(rows.aliases.values())].astype(np.int32)
        table = pa.table({"word": words, "row": numbers})
        with pa.ipc.new_file(str(draft / "words.arrow"), table.schema) as writer:
            writer.write_table(table)
        about: dict[str, Any] = {
            "format": FORMAT,
            "rows": len(rows.labels),
            "words": len(words),
            "dimensions": rows.dimensions,
            "dropped": dict(+rows.dropped),
            "settings": settings.model_dump(include=set(Matching.model_fields)),
            "source": source,
        }
        (draft / "space.json").write_text(json.dumps(about, indent=1))
        np.save(draft / "groups.npy", np.zeros(len(rows.labels), np.int8))
        np.save(draft / "groups.npy", candidates.groups_of(Space(draft), settings.candidates))
        if settings.frequency_order:
            np.save(draft / "frequency_ranks.npy", np.arange(1, len(rows.labels) + 1))
        if settings.counts:
            np.save(draft / "counts.npy", counts.by_row(Space(draft), Path(settings.counts)))
    if dropped := ", ".join(f"{n:,} ({reason})" for reason, n in about["dropped"].items()):
        progress.say(f"{source}: kept {about['rows']:,} rows, and dropped {dropped}")
    _mention_undecoded(words, source)
    return Space(folder)


def _mention_undecoded(words: pa.Array, source: str) -> None:
    """A few are normal, since word2vec cuts long words in the middle of a character."""
    undecoded = words.filter(pc.match_substring(words, REPLACEMENT))
    if (
        len(undecoded)
        and 2 * len(undecoded) > len(words) - pc.sum(pc.string_is_ascii(words)).as_py()
    ):
        progress.say(
            f"{source}: {len(undecoded):,} words such as {undecoded[0].as_py()!r} hold bytes that "
            "are not UTF-8; set the space's `encoding` (--encoding)"
        )


class _Rows:
    """The usable rows of a NumPy file being written. Of equal words, the first usable one wins."""

    def __init__(self, file: IO[bytes], settings: VectorSettings, source: str) -> None:
        self._file, self._settings, self._source = file, settings, source
        self._seen: set[str] = set()
        self._read = self.dimensions = 0
        self.labels: list[str] = []
        self.aliases: dict[str, int] = {}
        self.lengths: list[np.ndarray] = []
        self.dropped: Counter[str] = Counter()

    def add(self, chunk: Chunk) -> np.ndarray:
        """Take in the words, and return the rows to append."""
        unit, lengths = to_unit(chunk.vectors)
        if not self.dimensions:
            self.dimensions = unit.shape[1]
            self._write_header()
        self._read += len(unit)
        limits.check_shape(self._source, self._read, self.dimensions)
        self.dropped["zero vector"] += int((lengths == 0).sum())
        self.dropped["non-finite vector"] += int((~np.isfinite(lengths)).sum())
        usable = np.isfinite(lengths) & (lengths > 0)
        words = normalised(chunk.words, self._settings)
        new = set(words)
        plain = chunk.rows is None and len(new) == len(words) and "" not in new and usable.all()
        if plain and self._seen.isdisjoint(new):
            self._seen |= new
            self.labels += words
        else:
            kept = self._sift(
                words, range(len(words)) if chunk.rows is None else chunk.rows, usable
            )
            unit, lengths = unit[kept], lengths[kept]
        self.lengths.append(lengths)
        return unit

    def _sift(self, words: list[str], rows: Iterable[int], usable: np.ndarray) -> list[int]:
        placed: dict[int, int] = {}
        good = usable.tolist()
        for word, row in zip(words, rows, strict=True):
            if not good[row]:
                continue
            if not word or word in self._seen:
                self.dropped["duplicate word" if word else "empty word"] += 1
                continue
            self._seen.add(word)
            if row in placed:
                self.aliases[word] = placed[row]
            else:
                placed[row] = len(self.labels)
                self.labels.append(word)
        return list(placed)

    def finish(self) -> None:
        if len(self.labels) < 2:
            raise InputError(f"{self._source}: holds fewer than two usable vectors")
        self._file.seek(0)
        self._write_header()

    def _write_header(self) -> None:
        """NumPy pads its header so that the first axis can grow in place."""
        shape = (len(self.labels), self.dimensions)
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(self._file, header)
