"""What the partial targets ask for."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from derivbench.config.errors import InputError
from derivbench.config.project import Config
from derivbench.pipeline.plan import evaluation, results, search, spaces, spelling
from derivbench.pipeline.plan.project import Plan
from derivbench.pipeline.stages.find_neighbors import find_neighbors
from derivbench.pipeline.step import Step


def downloads(plan: Plan) -> list[Step]:
    """The language model counts once the configuration has a `spelling` section."""
    wanted = [spaces.vectors(plan, name) for name in plan.spaces]
    wanted += [evaluation.pair_list(plan, name) for name in plan.datasets]
    if "spelling" in plan.config.model_fields_set and "pretrained" in plan.config.spelling.models:
        wanted += spelling.language_model(plan).values()
    steps = [one for step in wanted if isinstance(step, Step) for one in step.upstream()]
    return [one for one in steps if isinstance(one, Step) and one.stage.name.startswith("fetch_")]


def trainable(plan: Plan) -> list[str]:
    return [name for name, spec in plan.config.spaces.items() if not spec.vectors]


def vector_file(plan: Plan, space: str) -> str:
    return f"{space}.bin" if plan.config.spaces[space].corpus else f"{space}.parquet"


def trained_files(plan: Plan) -> list[str]:
    """Those of the selected spaces, and of the spaces whose vocabulary they take."""
    needed = list(plan.spaces)
    for name in needed:
        lender = plan.config.spaces[name].vocabulary
        if lender and lender not in needed:
            needed.append(lender)
    return [f"vectors/{vector_file(plan, name)}" for name in trainable(plan) if name in needed]


def every_step(config: Config) -> Iterator[Step]:
    """The steps of any combination of targets, the plainest first. Many come more than once."""
    optional = list(results.OPTIONAL)
    for count in range(len(optional) + 1):
        for targets in combinations(optional, count):
            with suppress(InputError):  # these targets cannot run, so no job is theirs
                yield from _steps(Plan(config, targets), targets)


def _steps(plan: Plan, targets: tuple[str, ...]) -> Iterator[Step]:
    trained = [spaces.vectors(plan, space) for space in trainable(plan)]
    for root in [results.report(plan, targets), *trained]:
        assert isinstance(root, Step)
        for step in root.upstream():
            if not isinstance(step, Step):
                continue
            yield step
            is_table = step.stage is find_neighbors and not step.awaited()
            if is_table and spaces.stored(plan, step.label).is_done():
                yield from search.shards(plan, step.label, step.settings["depth"])
