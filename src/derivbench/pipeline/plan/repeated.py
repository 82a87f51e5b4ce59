"""The targets that score a run several times: with fewer training pairs, or with other seeds."""

from typing import Any, NamedTuple

from derivbench.config.errors import InputError
from derivbench.pipeline.plan import description, evaluation, spaces
from derivbench.pipeline.plan.project import Plan, once
from derivbench.pipeline.stages.tabulate_curves import tabulate_curves
from derivbench.pipeline.stages.tabulate_repeats import tabulate_repeats
from derivbench.pipeline.step import Step


class Variant(NamedTuple):
    """One of the run's experiments, with something changed."""

    dataset: str
    space: str  # may be a retrained one
    seed: int | None = None
    training_pairs: int | None = None


@once
def curves(plan: Plan) -> Step:
    sizes = [*sorted(set(plan.config.curves.sizes)), None]
    variants = [
        Variant(dataset, space, training_pairs=size)
        for dataset, space in plan.experiments
        for size in sizes
    ]
    return Step(
        tabulate_curves,
        plan.scratch,
        **_scored(plan, "curves", variants),
        sizes=[variant.training_pairs for variant in variants],
        label="the learning curves",
    )


@once
def repeats(plan: Plan) -> Step:
    """One thing varies at a time, and the run itself is the first repeat of each."""
    variants, seeds = [], []
    for dataset, space in plan.experiments:
        spec = plan.config.datasets[dataset]
        folds_are_drawn = not spec.fold_column and spec.protocol != "vecto"
        if folds_are_drawn and plan.config.repeats.folds > 1:
            for seed in range(plan.run.seed, plan.run.seed + plan.config.repeats.folds):
                variants.append(Variant(dataset, space, seed))
                seeds.append(("folds", seed))
        retrained = [name for name, original in plan.retrained.items() if original == space]
        for name in [space, *retrained] if retrained else []:
            variants.append(Variant(dataset, name))
            seeds.append(("training", plan.config.spaces[name].seed))
    if not variants and "repeats" in plan.targets:
        raise InputError(
            "repeats: there is no seed to vary. It takes 2 or more repeats, and a dataset "
            "whose folds are drawn here, or a space with `corpus`"
        )
    arguments = _scored(plan, "repeats", variants)
    return Step(tabulate_repeats, plan.scratch, **arguments, seeds=seeds, label="the repeats")


def _scored(plan: Plan, target: str, variants: list[Variant]) -> dict[str, Any]:
    methods = plan.trained(plan.run.methods)
    if not methods and target in plan.targets:
        raise InputError(f"{target}: vectors predicted elsewhere cannot be trained again")
    scalings = tuple(plan.run.scalings)
    experiments = [(v.dataset, plan.retrained.get(v.space, v.space)) for v in variants]
    return {
        "spaces": [spaces.searched(plan, v.space) for v in variants],
        "pairs": [evaluation.pairs(plan, v.dataset, v.space, v.seed) for v in variants],
        "ranks": [
            evaluation.ranks(plan, v.dataset, v.space, batch, scalings, v.seed, v.training_pairs)
            for v in variants
            for batch in evaluation.batches(plan, methods)
        ],
        "description": description.outline(plan, methods, plan.run.scalings, experiments),
    }
