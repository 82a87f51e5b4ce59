"""The tables and the report, and the optional targets that add tables."""

from collections.abc import Callable
from typing import Any

from derivbench.pipeline.plan import description, evaluation, repeated, search, spaces, spelling
from derivbench.pipeline.plan.project import Plan, once
from derivbench.pipeline.stages.tabulate_results import tabulate_results
from derivbench.pipeline.stages.tabulate_spelling import tabulate_spelling
from derivbench.pipeline.stages.tabulate_sweep import tabulate_sweep
from derivbench.pipeline.stages.write_report import write_report
from derivbench.pipeline.step import Step


def scored(plan: Plan, ranks: Callable[[str, str], list[Step]]) -> dict[str, Any]:
    """What each tabulating stage is given. `ranks` gives the steps of a dataset in a space."""
    return {
        "spaces": [spaces.searched(plan, space) for _, space in plan.experiments],
        "pairs": [evaluation.pairs(plan, *experiment) for experiment in plan.experiments],
        "ranks": [step for experiment in plan.experiments for step in ranks(*experiment)],
    }


def _scored_by(plan: Plan, methods: list[str], scalings: list[str]) -> dict[str, Any]:
    def ranks(dataset: str, space: str) -> list[Step]:
        batches = evaluation.batches(plan, methods)
        return [evaluation.ranks(plan, dataset, space, batch, tuple(scalings)) for batch in batches]

    return scored(plan, ranks)


@once
def tables(plan: Plan) -> Step:
    """Hubness is measured where neighbors are needed anyway: alone, it is not worth them."""
    controlled = plan.experiments if plan.config.controls.letters else []
    return Step(
        tabulate_results,
        plan.scratch,
        **_scored_by(plan, plan.run.methods, plan.run.scalings),
        letters=[evaluation.letters(plan, *experiment) for experiment in controlled],
        hubness=[search.hubness(plan, space) for space in plan.spaces if plan.depth],
        description=lambda: description.whole(plan),
        label="the tables",
    )


@once
def sweep(plan: Plan) -> Step:
    methods = [f"bestadd{k}" for k in sorted(set(plan.config.sweep.exemplars))]
    scalings = ["none", *(f"ls{k}" for k in sorted(set(plan.config.sweep.neighbors)))]
    run = description.outline(plan, methods, scalings)
    arguments = _scored_by(plan, methods, scalings)
    return Step(tabulate_sweep, plan.scratch, **arguments, description=run, label="the sweep")


@once
def spelling_tables(plan: Plan) -> Step:
    models: list[str] = list(dict.fromkeys(plan.config.spelling.models))

    def ranks(dataset: str, space: str) -> list[Step]:
        return [spelling.ranks(plan, dataset, space, model) for model in models]

    arguments = scored(plan, ranks)
    run = description.outline(plan, models, ["none"])
    return Step(
        tabulate_spelling, plan.scratch, **arguments, description=run, label="the spelling tables"
    )


OPTIONAL: dict[str, Callable[[Plan], Step]] = {
    "sweep": sweep,
    "spelling": spelling_tables,
    "curves": repeated.curves,
    "repeats": repeated.repeats,
}
"""Each optional target, with the step that makes its tables."""


@once
def report(plan: Plan, optional: tuple[str, ...]) -> Step:
    extras = [OPTIONAL[target](plan) for target in optional]
    return Step(
        write_report, plan.scratch, tables=tables(plan), optional=extras, label="the report"
    )
