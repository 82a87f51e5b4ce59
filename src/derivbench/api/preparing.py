"""Stored spaces and neighbor tables for callers outside the workflow, kept in the cache."""

import hashlib
from functools import partial
from pathlib import Path
from typing import Any

from derivbench.config.spaces import VectorSettings
from derivbench.io import cache, fingerprint
from derivbench.search import shards
from derivbench.search.neighbors import Neighbors
from derivbench.search.scalings import USUAL_DEPTH
from derivbench.spaces import equal, reading
from derivbench.spaces.readers import arrays
from derivbench.spaces.space import Space
from derivbench.spaces.store import store


def stored(vectors: Any, name: str, settings: VectorSettings, root: Path, threads: int) -> Space:
    """Entries are named by their content, so an edited file or object is never mistaken."""
    lists = [
        fingerprint.of_file(path) for path in (settings.words, settings.candidates.words) if path
    ]
    if isinstance(vectors, Path):
        sums = reading.source_checksums(vectors)
        if settings.format == "gensim":  # large arrays lie in files beside it
            beside = (p for p in vectors.parent.iterdir() if p.name.startswith(f"{vectors.name}."))
            sums |= {path.name: fingerprint.of_file(path) for path in sorted(beside)}
        chunks, source = reading.read(vectors, settings, threads), vectors.name
    else:
        digest = hashlib.sha256()
        for chunk in arrays.from_object(vectors):
            digest.update(repr((list(chunk.words), chunk.rows, chunk.vectors.dtype)).encode())
            digest.update(chunk.vectors.tobytes())
        sums, chunks, source = {name: digest.hexdigest()}, arrays.from_object(vectors), name
    key = fingerprint.of_text(
        sums, lists, settings.model_dump(), fingerprint.of_code("spaces.reading")
    )
    return Space(
        cache.entry(
            root / key, lambda draft: store(chunks, draft, settings, source, lambda: sums, threads)
        )
    )


def on_equal_terms(spaces: dict[str, Space], root: Path) -> dict[str, Space]:
    names = sorted(spaces)
    peers = [spaces[name] for name in names]
    code, keys = fingerprint.of_code("spaces.equal"), [peer.folder.name for peer in peers]

    def narrowed(which: int) -> Space:
        folder = root / fingerprint.of_text(keys, which, code)
        return Space(cache.entry(folder, partial(equal.narrow, peers, which)))

    return {name: narrowed(names.index(name)) for name in spaces}


def table(space: Space, depth: int, threads: int) -> Neighbors:
    """A deeper table that is already there serves as well."""
    root = space.folder.with_name(f"{space.folder.name}-{fingerprint.of_code('search.shards')}")
    present = [int(entry.name) for entry in root.glob("[0-9]*") if entry.is_dir()]
    k = min((k for k in present if k >= depth), default=max(depth, USUAL_DEPTH))

    def fill(draft: Path) -> None:
        shards.write_shard(space.geometry, k, 0, 1, draft / "shard.npy", threads)
        shards.merge([draft / "shard.npy"], len(space), k, draft / "table.npy")
        (draft / "shard.npy").unlink()

    return shards.read_table(cache.entry(root / str(k), fill) / "table.npy")
