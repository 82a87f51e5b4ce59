"""What run.json says about a run before its tables are made."""

from typing import Any

from derivbench.config.locations import presentable
from derivbench.config.project import ANY_LANGUAGE
from derivbench.pipeline.plan import evaluation, spaces
from derivbench.pipeline.plan.project import Plan
from derivbench.results.run import Experiment, Run


def outline(
    plan: Plan,
    methods: list[str],
    scalings: list[str],
    experiments: list[tuple[str, str]] | None = None,
) -> Run:
    """Enough for the tables of an optional target, which may list experiments of its own."""
    named = plan.experiments if experiments is None else experiments
    return Run(
        experiments=[_experiment(plan, dataset, space) for dataset, space in named],
        methods=methods,
        scalings=scalings,
        seed=plan.run.seed,
        headline=plan.run.headline,
    )


def whole(plan: Plan) -> Run:
    run = outline(plan, plan.run.methods, plan.run.scalings)
    run.equal_terms = any(len(spaces.peers(plan, space)) > 1 for space in plan.spaces)
    run.skips = {name: dict(plan.methods[name].skip) for name in plan.trained(run.methods)}
    run.folds = plan.run.folds
    run.summaries = {name: plan.methods[name].summary for name in plan.trained(run.methods)}
    run.summaries |= {name: plan.scalings[name].summary for name in run.scalings}
    run.citations = {
        "spaces": {name: plan.config.spaces[name].cite for name in plan.spaces},
        "datasets": {name: plan.config.datasets[name].cite for name in plan.datasets},
    }
    run.configuration = _selected_settings(plan)
    run.spaces = {name: _origin(plan, name) for name in plan.spaces}
    run.datasets = {name: evaluation.pair_list(plan, name).origin()[1] for name in plan.datasets}
    return run


def _experiment(plan: Plan, dataset: str, space: str) -> Experiment:
    pairs, vectors = plan.config.datasets[dataset], plan.config.spaces[space]
    return Experiment(
        dataset=dataset,
        space=space,
        language="" if pairs.language == ANY_LANGUAGE else pairs.language,
        note=vectors.note,
        cite=[text for text in (pairs.cite, vectors.cite) if text],
        **pairs.only("edition_of", "reverse", "protocol", "rating", "breakdown"),
    )


def _origin(plan: Plan, space: str) -> dict[str, Any]:
    name, sha256 = spaces.vectors(plan, space).origin()
    return {"source": name if plan.config.spaces[space].vectors else space, "sha256": sha256}


def _selected_settings(plan: Plan) -> dict[str, Any]:
    """Fit for a page that gets passed around."""
    chosen: Any = {
        "spaces": set(plan.spaces),
        "datasets": set(plan.datasets),
        "modules": True,
        "predicted": True,
        "controls": True,
    }
    used = plan.config.model_dump(mode="json", include=chosen, exclude_defaults=True)
    return dict(presentable(used | {"run": plan.run.model_dump(mode="json")}))
