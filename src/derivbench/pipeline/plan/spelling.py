"""The spelling track's models."""

from derivbench.config.spelling import PROPOSERS
from derivbench.pipeline.inputs import Input
from derivbench.pipeline.plan import evaluation, sources, spaces
from derivbench.pipeline.plan.project import Plan, once
from derivbench.pipeline.stages.spell_folds import spell_folds
from derivbench.pipeline.step import Step

_SETTINGS = {
    "lstm": ("beam", "steps"),
    "transformer": ("beam", "steps"),
    "pretrained": ("language_model", "shots", "shortlist"),
}


def language_model(plan: Plan) -> dict[str, Input]:
    return sources.model(plan, "AutoModelForCausalLM", plan.config.spelling.language_model, None)


@once
def ranks(plan: Plan, dataset: str, space: str, model: str) -> Step:
    settings = plan.config.spelling
    proposers: list[str] = []
    if model == "pretrained":
        proposers = [name for name in PROPOSERS if name in settings.models] or list(PROPOSERS[:2])
    return Step(
        spell_folds,
        plan.scratch,
        space=spaces.searched(plan, space),
        pairs=evaluation.pairs(plan, dataset, space),
        proposers=[ranks(plan, dataset, space, name) for name in proposers],
        **(language_model(plan) if model == "pretrained" else {}),
        model=model,
        spelling=settings.only(*_SETTINGS.get(model, ())),
        seed=plan.run.seed,
        label=f"{model} on {dataset} in {space}",
    )
