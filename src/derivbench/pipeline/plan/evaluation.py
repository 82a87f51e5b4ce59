"""One dataset in one space: its pairs, and the ranks of its answers."""

from derivbench.config.datasets import FoldSettings, PairSettings
from derivbench.pipeline.inputs import Input
from derivbench.pipeline.plan import search, sources, spaces
from derivbench.pipeline.plan.project import Plan, once
from derivbench.pipeline.stages.filter_dataset import filter_dataset
from derivbench.pipeline.stages.rank_answers import rank_answers
from derivbench.pipeline.stages.rank_letters import rank_letters
from derivbench.pipeline.step import Step


@once
def pair_list(plan: Plan, dataset: str) -> Input:
    spec = plan.config.datasets[dataset]
    return sources.source(plan, spec.pairs, "dataset", dataset, spec.obtain)


@once
def pairs(plan: Plan, dataset: str, space: str, seed: int | None = None) -> Step:
    """With a `seed`, it stands in for the run's."""
    run = plan.run if seed is None else plan.run.model_copy(update={"seed": seed})
    listed = pair_list(plan, dataset)
    return Step(
        filter_dataset,
        plan.scratch,
        pairs=listed,
        space=spaces.searched(plan, space),
        reading=plan.config.datasets[dataset].only(*PairSettings.model_fields),
        folds=run.only(*FoldSettings.model_fields),
        keyed_on=lambda: listed.origin()[0],  # a file of one pattern is named after it
        label=f"{dataset} in {space}",
    )


def batches(plan: Plan, methods: list[str]) -> list[tuple[str, ...]]:
    """The methods of one module are trained in one job, and ranked in one pass."""
    by_module: dict[str, list[str]] = {}
    for name in methods:
        module = f"predicted {name}" if name in plan.config.predicted else plan.methods[name].module
        by_module.setdefault(module, []).append(name)
    return [tuple(names) for names in by_module.values()]


@once
def ranks(
    plan: Plan,
    dataset: str,
    space: str,
    methods: tuple[str, ...],
    scalings: tuple[str, ...],
    seed: int | None = None,
    training_pairs: int | None = None,
) -> Step:
    return Step(
        rank_answers,
        plan.scratch,
        space=spaces.searched(plan, space),
        pairs=pairs(plan, dataset, space, seed),
        neighbors=search.neighbors(plan, space, plan.depth_for(methods, scalings)),
        predicted=_predicted(plan, dataset, space, methods[0]),
        methods=methods,
        scalings=scalings,
        **search.code_behind(plan, plan.trained(methods), list(scalings)),
        seed=plan.run.seed if seed is None else seed,
        training_pairs=training_pairs,
        label=f"{', '.join(methods)} on {dataset} in {space}",
    )


@once
def letters(plan: Plan, dataset: str, space: str) -> Step:
    methods = list(dict.fromkeys(plan.config.controls.letters))
    return Step(
        rank_letters,
        plan.scratch,
        space=spaces.searched(plan, space),
        pairs=pairs(plan, dataset, space),
        methods=methods,
        **search.code_behind(plan, methods, []),
        seed=plan.run.seed,
        label=f"the letters control on {dataset} in {space}",
    )


def _predicted(plan: Plan, dataset: str, space: str, method: str) -> Input | None:
    template = plan.config.predicted.get(method)
    if template is None:
        return None
    path = template.replace("{dataset}", dataset).replace("{space}", space)
    advice = "The target `folds` exports the folds to predict on."
    return sources.source(plan, path, "method", method, advice)
