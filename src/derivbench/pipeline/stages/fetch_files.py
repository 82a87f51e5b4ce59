from pathlib import Path

from derivbench.config.locations import Download
from derivbench.pipeline.stage import stage


@stage(unkeyed=["location"], known_by_content=True, one_entry=True)
def fetch_files(location: Download, out: Path) -> None:
    """Download into the cache, which projects share, and link to the files there."""
    from derivbench.io import cache

    cached = cache.fetch(location)
    (out / cached.name).symlink_to(cached.resolve())
