import json
from pathlib import Path

from derivbench.pipeline.extensions import Extensions
from derivbench.pipeline.inputs import InMemory
from derivbench.pipeline.stage import stage


@stage()
def measure_hubness(
    space: Path,
    neighbors: Path,
    code: list[Path],
    functions: Path | InMemory | None,
    scalings: list[str],
    scaled: bool,
    modules: list[str],
    out: Path,
    threads: int,
) -> None:
    """Measure how unevenly words turn up among each other's neighbors."""
    from derivbench.search import hubness
    from derivbench.search.shards import read_table
    from derivbench.spaces.space import Space

    known = Extensions(modules, functions.value if isinstance(functions, InMemory) else ()).scalings
    table = read_table(neighbors / "table.npy")
    chosen = [known[name] for name in scalings]
    records = hubness.measure(Space(space), table, chosen, threads, scaled)
    (out / "hubness.json").write_text(json.dumps(records))
