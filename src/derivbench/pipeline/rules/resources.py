"""Memory and run time for a scheduler, from the sizes of a job's inputs."""

import json
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from derivbench.io import checksums, store

PACKED = (".gz", ".tgz", ".bz2", ".xz", ".zip", ".zst")
PACKING_RATIO = 4


def megabytes(paths: Iterable[str]) -> float:
    """The unpacked size of files and folders. What is not there yet counts as 0."""
    total = 0.0
    for path in map(Path, [paths] if isinstance(paths, str) else paths):
        if path.name == store.RECORD:
            files = [*checksums.files_in(path.parent), *_referred(path.parent)]
        else:
            files = checksums.files_in(path) if path.is_dir() else [path] * path.is_file()
        for file in files:
            total += file.stat().st_size / 1e6 * (PACKING_RATIO if file.suffix in PACKED else 1)
    return total


def _referred(space: Path) -> list[Path]:
    """The vectors of a space that only chose its candidates."""
    reference = space / "vectors.json"
    if not reference.exists():
        return []
    return checksums.files_in(space / json.loads(reference.read_bytes()))


def rows(space: list[str]) -> int:
    """Each row has one byte in groups.npy."""
    groups = Path(space[0]).with_name("groups.npy")
    return groups.stat().st_size if groups.exists() else 0


def sized(base: float, **per_megabyte: float) -> Callable[..., int]:
    """A resource that follows the sizes of the named inputs, and doubles with each attempt."""

    def resource(wildcards: Any, input: Any, attempt: int) -> int:
        extra = sum(rate * megabytes(input.get(name, [])) for name, rate in per_megabyte.items())
        return math.ceil((base + extra) * 2 ** (attempt - 1))

    return resource


def with_table(base: float, depth: Callable[[Any], int]) -> Callable[..., int]:
    """Memory for twice the space, and twice the neighbor table that is being made."""

    def resource(wildcards: Any, input: Any, attempt: int) -> int:
        table = rows(input.space) * (12 * depth(wildcards) + 8) / 1e6
        return sized(base + 2 * table, space=2)(wildcards, input, attempt)

    return resource


def with_letters(base: float) -> Callable[..., int]:
    """Memory for twice a space of letter vectors, which take 1,200 bytes a row in any space."""

    def resource(wildcards: Any, input: Any, attempt: int) -> int:
        vectors = rows(input.space) * 1200 / 1e6
        return sized(base + 2 * vectors, pairs=100)(wildcards, input, attempt)

    return resource


def minutes(base: float, work: Callable[[Any, Any], float]) -> Callable[..., int]:
    """A run time from `work(wildcards, input)`, the minutes that one slow core would need."""

    def resource(wildcards: Any, input: Any, threads: int, attempt: int) -> int:
        return math.ceil((base + work(wildcards, input) / math.sqrt(threads)) * 2 ** (attempt - 1))

    return resource
