"""A space's neighbor table, computed in shards of equal work that a scheduler can spread.

The candidates are dealt into an even number of stripes. A shard is one pair of different stripes,
or two stripes each against itself, which is the same work. So every pair of rows is visited once,
and a shard stores lists for its own two stripes only.
"""

import math
from itertools import combinations
from pathlib import Path

import numpy as np

from derivbench import atomic, cpus
from derivbench.compiled import borrowing
from derivbench.errors import InputError
from derivbench.search import neighbors
from derivbench.search.cosine import insert
from derivbench.search.neighbors import Neighbors
from derivbench.spaces.space import Geometry


def _stripes(shards: int) -> int:
    return math.isqrt(2 * shards)


def layout(shards: int) -> list[tuple[int, int, bool]]:
    """Each shard's two stripes, and whether they meet each other. `shards` is 2, 8, 18, 32, …"""
    stripes = _stripes(shards)
    assert stripes % 2 == 0 and stripes**2 == 2 * shards, shards
    own = [(stripe, stripe + 1, False) for stripe in range(0, stripes, 2)]
    return own + [(a, b, True) for a, b in combinations(range(stripes), 2)]


def _entry(k: int) -> np.dtype:
    return np.dtype(
        [("row", "<i4"), ("indices", "<i4", (k,)), ("cosines", "<f8", (k,))], align=True
    )


def write_shard(
    geometry: Geometry, k: int, shard: int, shards: int, path: Path, threads: int
) -> None:
    unit, sets = geometry.unit, geometry.candidate_sets().values()
    found: list[tuple[np.ndarray, Neighbors]] = []
    for rows in sets:
        parts, meet = [rows], False
        if shards > 1:
            *own, meet = layout(shards)[shard]
            parts = [rows[stripe :: _stripes(shards)] for stripe in own]
        if not meet:
            found += [(p, neighbors.within(unit, p, k, threads)) for p in parts if len(p)]
        elif all(map(len, parts)):
            found += zip(
                parts, neighbors.between(unit, parts[0], parts[1], k, threads), strict=True
            )
    with atomic.replacing(path) as draft:
        table, filled = _blank(draft, sum(len(rows) for rows, _ in found), k), 0
        for rows, lists in found:
            at = slice(filled, filled := filled + len(rows))
            table["row"][at] = rows
            table["indices"][at], table["cosines"][at] = lists
        table.flush()


def _blank(path: Path, size: int, k: int) -> np.memmap:
    """Written in full before it is mapped, as a full disk would otherwise be a crash."""
    with open(path, "wb") as file:
        header = {"descr": np.lib.format.dtype_to_descr(_entry(k)), "fortran_order": False}
        np.lib.format.write_array_header_2_0(file, header | {"shape": (size,)})
        empty = np.zeros(min(size, 4096), _entry(k))
        empty["row"], empty["indices"], empty["cosines"] = -1, -1, -np.inf
        for span in cpus.spans(size, 4096):
            file.write(empty[: span.stop - span.start].tobytes())
    return np.load(path, mmap_mode="r+")


def merge(shards: list[Path], rows: int, k: int, path: Path) -> None:
    with atomic.replacing(path) as draft:
        table = _blank(draft, rows, k)
        for shard in shards:
            part = _load(shard)
            for span in cpus.spans(len(part), (1 << 20) // k):
                new = part[span]
                keys, indices = -table["cosines"][new["row"]], table["indices"][new["row"]]
                _offer(keys, indices, -new["cosines"], new["indices"].copy())
                table["cosines"][new["row"]], table["indices"][new["row"]] = -keys, indices
                table["row"][new["row"]] = new["row"]
        table.flush()


@borrowing
def _offer(keys: np.ndarray, rows: np.ndarray, new_keys: np.ndarray, new_rows: np.ndarray) -> None:
    for i in range(len(keys)):
        for j in range(keys.shape[1]):
            if new_rows[i, j] >= 0:
                insert(keys, rows, i, new_keys[i, j], new_rows[i, j])


def read_table(path: Path, k: int | None = None) -> Neighbors:
    """One line per row of the space, memory-mapped."""
    table = np.asarray(_load(path))
    return Neighbors(table["indices"], table["cosines"]).first(k)


def _load(path: Path) -> np.ndarray:
    try:
        return np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} is damaged ({error}); delete it and run again") from None
