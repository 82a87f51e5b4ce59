"""Spaces against one pair list, without a configuration: the workflow's stages in a row."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from derivbench.api import inputs, preparing
from derivbench.compute import cpus
from derivbench.config.datasets import PairSettings
from derivbench.config.errors import InputError
from derivbench.config.locations import presentable
from derivbench.config.project import STUDY, Selection
from derivbench.config.spaces import VectorSettings
from derivbench.datasets.files import export_folds, write_filtered
from derivbench.datasets.reading import read_pairs
from derivbench.evaluation import external, records, training
from derivbench.io import cache as downloads
from derivbench.methods.contract import Vectors
from derivbench.methods.registry import Registry
from derivbench.results.folder import Results
from derivbench.results.run import Experiment, Run
from derivbench.results.tabulate import Files, tabulate
from derivbench.search import hubness
from derivbench.search.neighbors import Neighbors
from derivbench.search.scalings import Scalings
from derivbench.search.searcher import Searcher
from derivbench.spaces.space import Space


def evaluate(
    vectors: Any,
    pairs: Any,
    methods: str | Sequence[str | Callable] = tuple(STUDY),
    scalings: str | Sequence[str] = ("none", "ls15"),
    *,
    out: str | os.PathLike | None = None,
    space: Mapping[str, Any] | None = None,
    dataset: Mapping[str, Any] | None = None,
    folds: int = 10,
    seed: int = 0,
    equal_terms: bool = True,
    modules: Iterable[str] = (),
    predicted: Mapping[str, Any] | None = None,
    threads: int | None = None,
    cache: bool = True,
    report: bool = True,
) -> Results:
    """Cross-validate methods, and return the scores and predictions as data frames.

    vectors: A path or address, `KeyedVectors` or a data frame; or a list or a mapping of several.
    pairs: A path or address, or a data frame with the columns pattern, base and derived.
    methods: Names, or functions marked with `derivbench.methods.method`. One whose name takes
        a number also needs that name, as in `[medianadd, "medianadd5"]`.
    out: A folder for the files that the workflow writes. Without it, nothing is kept.
    space, dataset: Settings as in the configuration, such as `{"lowercase": True}`. With several
        spaces, `space` may also map a space's name to settings for it alone.
    equal_terms: Narrow several spaces to the words that they share.
    modules: Python files with more methods.
    predicted: Vectors predicted elsewhere, by the name to score them under.
    cache: Keep each space and its neighbors in the cache for the next call.
    report: With `out`, also write the report, the figures and the workbook.
    """
    settings = {"scalings": scalings, "folds": folds, "seed": seed}
    scorer = _Scorer(methods, modules, predicted or {}, settings, cpus.usable(threads))
    listing, source = PairSettings.parse(dict(dataset or {})), inputs.local(pairs)
    if not isinstance(source, Path | pd.DataFrame):
        raise InputError(f"pairs must be a path or a data frame, not {type(pairs).__name__}")
    listed, title = read_pairs(source, listing), inputs.name_of(source, "pairs")
    named = inputs.named_vectors(vectors)
    readings = inputs.readings(space or {}, named)
    equal_terms = equal_terms and len(named) > 1
    if out is not None:
        given = [source, *named.values(), *scorer.predicted.values()]
        inputs.protect(given, Path(out), title, named)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        work, path = Path(scratch), source if isinstance(source, Path) else None
        root = (downloads.root() if cache else work) / "spaces"
        spaces = {
            n: preparing.stored(named[n], n, readings[n], root, scorer.threads) for n in named
        }
        spaces = preparing.on_equal_terms(spaces, root) if equal_terms else spaces
        files = {
            n: Files(spaces[n].folder, work / f"{n}.pairs", [work / f"{n}.ranks"]) for n in named
        }
        hubs = {name: work / f"{name}.json" for name in named}
        for name, own in files.items():  # all of them first, so that a mistake shows early
            label = f"{title} in {name}"
            write_filtered(listed, path, spaces[name], listing, scorer.run, label, own.pairs)
        for name, own in files.items():
            scorer.score(spaces[name], own, hubs[name])
        folder = work / "results" if out is None else Path(out)
        run = scorer.description(title, listing, readings, equal_terms)
        tabulate(run, list(files.values()), hubs, folder, scorer.threads)
        for name, own in files.items():
            export_folds(own.pairs, folder / "folds" / title / f"{name}.parquet")
        results = Results(folder, lasting=out is not None)
    if report and out is not None:
        write_report(results)
    return results


def write_report(results: Results) -> None:
    from derivbench.results import report  # Matplotlib is slow to import

    report.write(results, {}, results.folder)


class _Scorer:
    """The chosen methods and scalings, checked before any file is read."""

    def __init__(
        self,
        methods: str | Sequence[str | Callable],
        modules: Iterable[str],
        predicted: Mapping[str, Any],
        settings: dict[str, Any],
        threads: int,
    ) -> None:
        given = methods.split(",") if isinstance(methods, str) else list(methods)
        registry = Registry(map(str, modules), [m for m in given if not isinstance(m, str)])
        registry.refuse_taken(predicted)
        names = [
            m.strip() if isinstance(m, str) else vars(m)["derivbench_method"].name for m in given
        ]
        names = [name for name in [*names, *predicted] if not name.endswith("<k>")]
        self.run, self.threads = Selection.parse(settings | {"methods": names}), threads
        self.predicted = {name: inputs.local(source) for name, source in predicted.items()}
        self.methods = [registry[name] for name in self.run.methods if name not in predicted]
        self.scalings = [Scalings()[name] for name in self.run.scalings]
        self.skips = {method.name: dict(method.skip) for method in self.methods}

    def score(self, space: Space, files: Files, hubs: Path) -> None:
        own_depth = max((method.neighbors for method in self.methods), default=0)
        depth = max(own_depth, *(form.depth for form in self.scalings))
        table = preparing.table(space, depth, self.threads) if depth else None
        self._rank(space, table, own_depth, files)
        # Hubness alone is not worth the quadratic step.
        measured = table and hubness.measure(
            space, table, self.scalings, self.run.seed, self.threads
        )
        hubs.write_text(json.dumps(measured or []))

    def _rank(self, space: Space, table: Neighbors | None, own_depth: int, files: Files) -> None:
        vectors = Vectors(space.geometry, table and table.first(own_depth))
        pairs = pq.ParquetFile(files.pairs).read()
        items, normalised = training.items_of(pairs), "isf" in self.run.scalings
        given = [
            list(external.tasks(*one, pairs, items, vectors)) for one in self.predicted.items()
        ]
        trained = training.train(
            vectors, items, self.methods, self.run.seed, self.threads, normalised
        )
        searcher = Searcher(space.geometry, table, self.scalings, self.threads)
        ranks = records.ranked(space, searcher, pairs, items, chain(trained, *given), self.skips)
        records.write(ranks, files.ranks[0])

    def description(
        self,
        title: str,
        listing: PairSettings,
        readings: dict[str, VectorSettings],
        equal_terms: bool,
    ) -> Run:
        shared = self.run.model_dump(include={"methods", "scalings", "folds", "seed"})
        configuration = {
            "spaces": {
                name: own.only(*VectorSettings.model_fields) for name, own in readings.items()
            },
            "datasets": {title: listing.only(*PairSettings.model_fields)},
            "run": shared,
        }
        extras = listing.only("rating", "breakdown")
        return Run(
            experiments=[Experiment(dataset=title, space=name, **extras) for name in readings],
            methods=self.run.methods,
            scalings=self.run.scalings,
            seed=self.run.seed,
            equal_terms=equal_terms,
            skips=self.skips,
            configuration=presentable(configuration),
        )
