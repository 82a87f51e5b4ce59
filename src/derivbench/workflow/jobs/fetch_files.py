"""Download an entry's files into the shared cache.

The rule's output is a receipt: Snakemake deletes outputs, and other projects may be using these.
"""

import json
from pathlib import Path
from typing import Any

from derivbench.config.locations import Download
from derivbench.io import atomic, cache


def run(receipt: Path, location: dict[str, Any], threads: int) -> None:
    path = cache.fetch(Download.parse(location))
    size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
    atomic.write_text(receipt, json.dumps({"name": path.name, "bytes": size}))
