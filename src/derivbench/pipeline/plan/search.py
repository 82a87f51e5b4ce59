"""A space's neighbor table, and its hubness."""

import json
import math
from typing import Any

from derivbench.io import store
from derivbench.pipeline.inputs import File
from derivbench.pipeline.plan import spaces
from derivbench.pipeline.plan.project import Plan, once
from derivbench.pipeline.stages.find_neighbors import find_neighbors
from derivbench.pipeline.stages.measure_hubness import measure_hubness
from derivbench.pipeline.stages.search_shard import search_shard
from derivbench.pipeline.step import Step
from derivbench.search.scalings import USUAL_DEPTH

SHARD_ROWS = 350_000
"""The most rows in a stripe, so that a shard takes about a minute on two cores."""


@once
def neighbors(plan: Plan, space: str, needed: int) -> Step | None:
    """The shallowest table that is there and deep enough, or else one that serves the whole run."""
    if not needed:
        return None

    def depth() -> int:
        tables = (plan.work / find_neighbors.name).glob(f"{step.key}-*")
        depths = [int(table.name.partition("-")[2]) for table in tables if store.record(table)]
        sweep = plan.config.sweep.neighbors if "sweep" in plan.targets else []
        new = max(needed, USUAL_DEPTH, plan.depth, *sweep)
        return min((depth for depth in depths if depth >= needed), default=new)

    searched = spaces.searched(plan, space)
    step = Step(find_neighbors, plan.work, space=searched, depth=depth, label=space)
    return step


@once
def shards(plan: Plan, space: str, depth: int) -> list[Step]:
    """The jobs that a scheduler can spread. The space must have been stored."""
    about = json.loads((spaces.stored(plan, space).folder / "space.json").read_bytes())
    total = shard_count(plan.config.spaces[space].shards, about["rows"])
    shared = {"space": spaces.searched(plan, space), "depth": depth, "label": space}
    numbers = range(total) if total > 1 else []
    return [Step(search_shard, plan.work, number=n, total=total, **shared) for n in numbers]


def shard_count(wanted: int | None, rows: int) -> int:
    """One, or twice a square: the counts for which all shards have equal work."""
    if wanted is None:
        wanted = 1 if rows < 2 * SHARD_ROWS else math.ceil(rows / SHARD_ROWS / 2) ** 2 * 2
    return 1 if wanted == 1 else math.ceil(math.sqrt(wanted / 2)) ** 2 * 2


@once
def hubness(plan: Plan, space: str) -> Step:
    return Step(
        measure_hubness,
        plan.scratch,
        space=spaces.searched(plan, space),
        neighbors=neighbors(plan, space, max(USUAL_DEPTH, plan.depth_for([], plan.run.scalings))),
        scalings=plan.run.scalings,
        scaled=plan.run.scaled_hubness,
        **code_behind(plan, [], plan.run.scalings),
        label=space,
    )


def code_behind(plan: Plan, methods: list[str], scalings: list[str]) -> dict[str, Any]:
    """The arguments with which a stage finds these methods and scalings, and is keyed on them."""
    modules = [plan.methods[name].module for name in methods]
    modules += [plan.scalings[name].module for name in scalings]
    return {
        "modules": plan.extensions.user_modules(modules),
        "code": [File(file) for file in plan.extensions.user_files(modules)],
        "functions": plan.functions,
        "keyed_on": plan.extensions.our_code(modules),
    }
