from pathlib import Path

from derivbench.pipeline.stage import stage


@stage()
def search_shard(space: Path, depth: int, number: int, total: int, out: Path, threads: int) -> None:
    """Compute one of the equal parts of a large space's neighbor table."""
    from derivbench.search.shards import write_shard
    from derivbench.spaces.space import Space

    write_shard(Space(space).geometry, depth, number, total, out / "shard.npy", threads)
