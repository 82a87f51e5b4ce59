"""What the partial targets ask for."""

from derivbench.pipeline.plan import evaluation, spaces, spelling
from derivbench.pipeline.plan.project import Plan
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
