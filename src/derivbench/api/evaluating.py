"""Spaces against one pair list, without a configuration file or Snakemake."""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from derivbench.api import entries
from derivbench.compute import cpus
from derivbench.config.project import STUDY, Config
from derivbench.io import home
from derivbench.pipeline import local
from derivbench.pipeline.plan.project import Plan
from derivbench.results.folder import Results


def evaluate(
    vectors: Any,
    pairs: Any,
    methods: str | Sequence[str | Callable] = tuple(STUDY),
    scalings: str | Sequence[str | Callable] = ("none", "ls15"),
    *,
    out: str | os.PathLike | None = None,
    space: Mapping[str, Any] | None = None,
    dataset: Mapping[str, Any] | None = None,
    folds: int = 10,
    seed: int = 0,
    headline: str = "recall@5",
    letters: Sequence[str] = ("avgadd",),
    curves: bool | Sequence[int] = False,
    repeats: int = 1,
    trainings: int = 1,
    equal_terms: bool = True,
    modules: Iterable[str | os.PathLike] = (),
    predicted: Mapping[str, Any] | None = None,
    threads: int | None = None,
    cache: bool = True,
    report: bool = True,
) -> Results:
    """Cross-validate methods, and return the scores and predictions as data frames.

    vectors: A path, an address, a name from `derivbench list`, `KeyedVectors` or a data frame;
        or a list or a mapping of several.
    pairs: A path, an address, a name, or a data frame with the columns pattern, base and derived.
    methods: Names, or functions marked with `derivbench.methods.method`. One whose name takes
        a number also needs that name, as in `[medianadd, "medianadd5"]`.
    scalings: Likewise, with functions marked with `derivbench.search.scalings.scaling`.
    out: A folder for the files that the workflow writes. Without it, nothing is kept.
    space, dataset: Settings as in the configuration, such as `{"lowercase": True}`. With several
        spaces, `space` may also map a space's name to settings for it alone.
    headline: The metric of the tables and tests, such as "recall@20", "mrr" or "micro_mrr".
    letters: The methods of the control that runs on vectors made from letters alone.
    curves: Also score with fewer training pairs, in `learning`; True, or the pairs per pattern.
    repeats: Score with this many seeds of the folds, in `repeats` and `spread`.
    trainings: Likewise with seeds of training, for a named space that has a `corpus`.
    equal_terms: Narrow several spaces to the words that they share.
    modules: Python files with more methods or scalings.
    predicted: Vectors predicted elsewhere, by the name to score them under.
    cache: Keep each space and its neighbors in the cache for the next call.
    report: With `out`, also write the report, the figures, the workbook and the paper's files.
    """
    threads = cpus.usable(threads)
    given = entries.Given()
    elsewhere = given.predictions(predicted or {})
    method_names = [*given.names(methods, "method"), *elsewhere]
    scaling_names = given.names(scalings, "scaling")
    datasets = given.dataset(pairs, dataset or {})
    spaces = given.spaces(vectors, space or {})
    run = {
        "spaces": list(spaces),
        "datasets": list(datasets),
        "methods": method_names,
        "scalings": scaling_names,
        "folds": folds,
        "seed": seed,
        "headline": headline,
        "equal_terms": equal_terms,
    }
    targets = ["curves"] if curves else []
    if max(repeats, trainings) > 1:
        targets.append("repeats")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as side:
        scratch = Path(side)
        work = home.cache_root() / "work" if cache else scratch
        config = Config.parse(
            {
                "spaces": given.lenders | spaces,
                "datasets": datasets,
                "run": run,
                "modules": [os.fspath(module) for module in modules],
                "predicted": elsewhere,
                "controls": {"letters": letters},
                "curves": {} if isinstance(curves, bool) else {"sizes": curves},
                "repeats": {"folds": repeats, "training": trainings},
                "paths": {"work": str(work), "results": given.results_of_project},
            }
        )
        plan = Plan(config, targets, given.objects, given.functions, scratch)
        folder = scratch / "results" if out is None else Path(out)
        local.run(plan, folder, report and out is not None, threads)
        return Results(folder, lasting=out is not None)
