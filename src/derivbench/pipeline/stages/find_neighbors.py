from pathlib import Path

from derivbench.pipeline.stage import stage


@stage(unkeyed=["shards", "depth"], variant="depth", consumes="shards")
def find_neighbors(space: Path, shards: list[Path], depth: int, out: Path, threads: int) -> None:
    """Find each candidate's nearest neighbors, or merge the shards that have found them.

    A deeper table starts with the shallower one, so later stages need not know the depth.
    """
    from derivbench.search.shards import merge, write_table
    from derivbench.spaces.space import Space

    if shards:
        parts = [folder / "shard.npy" for folder in shards]
        merge(parts, len(Space(space)), depth, out / "table.npy")
    else:
        write_table(Space(space).geometry, depth, out / "table.npy", threads)
