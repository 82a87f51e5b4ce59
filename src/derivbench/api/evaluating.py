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
        "equal_terms": equal_terms,
    }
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
                "paths": {"work": str(work), "results": given.results_of_project},
            }
        )
        plan = Plan(config, objects=given.objects, functions=given.functions, scratch=scratch)
        folder = scratch / "results" if out is None else Path(out)
        local.run(plan, folder, report and out is not None, threads)
        return Results(folder, lasting=out is not None)
