"""A space's neighbor table, computed in shards of equal work that a scheduler can spread.

The candidates are divided into an even number of stripes. A shard is one pair of different stripes,
or two stripes each against itself, which is the same work. So every pair of rows is visited once,
and a shard stores lists for its own two stripes only.
"""

import math
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import numpy as np

from derivbench.compute import cpus
from derivbench.compute.compiled import allocation_free
from derivbench.config.errors import InputError
from derivbench.io import atomic
from derivbench.search._kernel import neighbor_scan
from derivbench.search.cosine import insert
from derivbench.search.table import Neighbors
from derivbench.spaces.space import Geometry

BLOCK = 1 << 19  # neighbors written at once


def _stripes(shards: int) -> int:
    return math.isqrt(2 * shards)


def layout(shards: int) -> list[tuple[int, int, bool]]:
    """Each shard's two stripes, and if they are searched across. `shards` is 2, 8, 18, 32, …"""
    stripes = _stripes(shards)
    assert stripes % 2 == 0 and stripes**2 == 2 * shards, shards
    alone = [(stripe, stripe + 1, False) for stripe in range(0, stripes, 2)]
    return alone + [(a, b, True) for a, b in combinations(range(stripes), 2)]


def _entry(k: int) -> np.dtype:
    return np.dtype(
        [("row", "<i4"), ("indices", "<i4", (k,)), ("cosines", "<f8", (k,))], align=True
    )


def write_table(geometry: Geometry, k: int, path: Path, threads: int) -> None:
    """The whole table in one job."""
    found = _search(geometry, k, 0, 1, threads)
    _write_lists(found, np.arange(len(geometry.unit)), k, path)


def write_shard(
    geometry: Geometry, k: int, shard: int, shards: int, path: Path, threads: int
) -> None:
    found = _search(geometry, k, shard, shards, threads)
    searched = np.concatenate([np.empty(0, np.int32), *(rows for rows, _ in found)])
    _write_lists(found, np.sort(searched), k, path)


def _search(
    geometry: Geometry, k: int, shard: int, shards: int, threads: int
) -> list[tuple[np.ndarray, Neighbors]]:
    """Sets of rows, each with the neighbors that the shard found for them."""
    unit, found = geometry.unit, []
    for rows in geometry.candidate_sets().values():
        parts, across = [rows], False
        if shards > 1:
            *stripes, across = layout(shards)[shard]
            parts = [rows[stripe :: _stripes(shards)] for stripe in stripes]
        if not across:
            for part in filter(len, parts):
                found.append((part, neighbor_scan.within(unit, part, k, threads)))
        elif all(map(len, parts)):
            lists = neighbor_scan.between(unit, parts[0], parts[1], k, threads)
            found += zip(parts, lists, strict=True)
    return found


def _write_lists(
    found: list[tuple[np.ndarray, Neighbors]], written: np.ndarray, k: int, path: Path
) -> None:
    """An entry for each of the rows `written`, which ascend."""

    def block(span: slice) -> np.ndarray:
        wanted = written[span]
        entries = _blank(wanted, k)
        for rows, lists in found:
            first, last = np.searchsorted(rows, [wanted[0], wanted[-1] + 1])
            places = np.searchsorted(wanted, rows[first:last])
            entries["indices"][places] = lists.indices[first:last]
            entries["cosines"][places] = lists.cosines[first:last]
        return entries

    _write(path, len(written), k, block)


def merge(shards: list[Path], rows: int, k: int, path: Path) -> None:
    """Shards are in row order, so each is read once from front to back."""
    kind = _entry(k)
    positions = [_load(shard).offset for shard in shards]

    def block(span: slice) -> np.ndarray:
        entries = _blank(np.arange(span.start, span.stop), k)
        keys, indices = -entries["cosines"], entries["indices"].copy()
        for number, shard in enumerate(shards):
            new = np.fromfile(shard, kind, len(entries), offset=positions[number])
            new = new[new["row"] < span.stop]
            positions[number] += new.nbytes
            _offer(keys, indices, new["row"] - span.start, -new["cosines"], new["indices"].copy())
        entries["cosines"], entries["indices"] = -keys, indices
        return entries

    _write(path, rows, k, block)


def _blank(rows: np.ndarray, k: int) -> np.ndarray:
    entries = np.zeros(len(rows), _entry(k))
    entries["row"], entries["indices"], entries["cosines"] = rows, -1, -np.inf
    return entries


def _write(path: Path, size: int, k: int, block: Callable[[slice], np.ndarray]) -> None:
    """Block by block, since a deep table can be larger than its space."""
    with atomic.replacing(path) as draft, open(draft, "wb") as file:
        header = {"descr": np.lib.format.dtype_to_descr(_entry(k)), "fortran_order": False}
        np.lib.format.write_array_header_2_0(file, header | {"shape": (size,)})
        for span in cpus.spans(size, BLOCK // k + 1):
            file.write(block(span).tobytes())


@allocation_free
def _offer(
    keys: np.ndarray, rows: np.ndarray, at: np.ndarray, new_keys: np.ndarray, new_rows: np.ndarray
) -> None:
    for i in range(len(at)):
        for j in range(keys.shape[1]):
            insert(keys, rows, at[i], new_keys[i, j], new_rows[i, j])


def read_table(path: Path, k: int | None = None) -> Neighbors:
    """One line per row of the space, memory-mapped."""
    table = np.asarray(_load(path))
    return Neighbors(table["indices"], table["cosines"]).first(k)


def _load(path: Path) -> np.memmap:
    try:
        return np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} is damaged ({error}); delete it and run again") from None
