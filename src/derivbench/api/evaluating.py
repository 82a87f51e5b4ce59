"""Spaces against one pair list, without a configuration: the workflow's stages in a row."""

import json
import os
import re
import tempfile
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from derivbench import cpus
from derivbench.api import preparing
from derivbench.datasets.files import export_folds, write_filtered
from derivbench.datasets.reading import read_pairs
from derivbench.datasets.spec import Listing
from derivbench.downloads import cache as downloads
from derivbench.downloads.spec import Location, presentable
from derivbench.errors import InputError, unknown
from derivbench.evaluation import external, records, training
from derivbench.methods.contract import Vectors
from derivbench.methods.registry import STUDY, Registry
from derivbench.results.folder import Results
from derivbench.results.run import TABLES, Meeting, Run
from derivbench.results.tabulate import Files, tabulate
from derivbench.search import hubness
from derivbench.search.scalings import scaling
from derivbench.search.searcher import Searcher
from derivbench.settings import plain_name
from derivbench.spaces.space import Space
from derivbench.spaces.spec import Reading
from derivbench.workflow.config import Selection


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
    methods: Names, or functions marked with `derivbench.methods.method`.
    out: A folder for the files that the workflow writes. Without it, nothing is kept.
    space, dataset: Settings as in the configuration, such as `{"lowercase": True}`. With several
        spaces, `space` may also map a space's name to settings for it alone.
    equal_terms: Narrow several spaces to the words that they share.
    modules: Python files with more methods.
    predicted: Vectors predicted elsewhere, by the name to score them under.
    cache: Keep each space and its neighbors in the cache for the next call.
    report: With `out`, also write the report, the figures and the workbook.
    """
    threads, predicted = cpus.usable(threads), dict(predicted or {})
    methods = methods.split(",") if isinstance(methods, str) else list(methods)
    functions = [method for method in methods if not isinstance(method, str)]
    registry = Registry(map(str, modules), functions)
    names = [
        m.strip() if isinstance(m, str) else vars(m)["derivbench_method"].name for m in methods
    ]
    run = Selection.parse(
        {"methods": [*names, *predicted], "scalings": scalings, "folds": folds, "seed": seed}
    )
    chosen = [registry[name] for name in run.methods if name not in predicted]
    forms = [scaling(name) for name in run.scalings]
    skips = {method.name: dict(method.skip) for method in chosen}
    own_depth = max((method.neighbors for method in chosen), default=0)
    depth = max(own_depth, *(form.depth for form in forms))
    listing, source = Listing.parse(dict(dataset or {})), _local(pairs)
    if not isinstance(source, Path | pd.DataFrame):
        raise InputError(f"pairs must be a path or a data frame, not {type(pairs).__name__}")
    listed, title = read_pairs(source, listing), _name(source, "pairs")
    named = _named(vectors)
    readings = _readings(space or {}, named)
    if out is not None:
        _protect(
            [source, *named.values(), *map(_local, predicted.values())], Path(out), title, named
        )

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        work = Path(scratch)
        root = (downloads.root() if cache else work) / "spaces"
        spaces = {n: preparing.stored(v, n, readings[n], root, threads) for n, v in named.items()}
        if equal_terms := equal_terms and len(spaces) > 1:
            peers = [spaces[name] for name in sorted(spaces)]
            spaces = {n: preparing.narrowed(peers, sorted(spaces).index(n), root) for n in spaces}
        files = {
            n: Files(s.folder, work / f"{n}.pairs", [work / f"{n}.ranks"])
            for n, s in spaces.items()
        }
        for name, stored in spaces.items():
            path = source if isinstance(source, Path) else None
            write_filtered(
                listed, path, stored, listing, run, f"{title} in {name}", files[name].pairs
            )

        def rank(name: str, stored: Space) -> None:
            table = preparing.table(stored, depth, threads) if depth else None
            seen = Vectors(stored.geometry, table.first(own_depth) if table and own_depth else None)
            kept = pq.ParquetFile(files[name].pairs).read()
            items = training.items_of(kept)
            given = [
                list(external.tasks(n, _local(p), kept, items, seen)) for n, p in predicted.items()
            ]
            trained = training.train(seen, items, chosen, seed, threads, "isf" in run.scalings)
            searcher = Searcher(stored.geometry, table, forms, threads)
            ranks = records.ranked(stored, searcher, kept, items, chain(trained, *given), skips)
            records.write(ranks, files[name].ranks[0])
            del searcher, ranks
            # Hubness alone is not worth the quadratic step.
            measured = hubness.measure(stored, table, forms, seed, threads) if table else []
            (work / f"{name}.json").write_text(json.dumps(measured))

        for name, stored in spaces.items():
            rank(name, stored)
        settings = {
            "spaces": {
                name: reading.model_dump(exclude_defaults=True)
                for name, reading in readings.items()
            },
            "datasets": {title: listing.model_dump(exclude_defaults=True)},
            "run": run.model_dump(include={"methods", "scalings", "folds", "seed"}),
        }
        description = Run(
            meetings=[
                Meeting(dataset=title, space=n, **listing.only("rating", "breakdown"))
                for n in spaces
            ],
            methods=run.methods,
            scalings=run.scalings,
            seed=seed,
            equal_terms=equal_terms,
            skips=skips,
            configuration=presentable(settings),
        )
        folder = work / "results" if out is None else Path(out)
        tabulate(
            description,
            list(files.values()),
            {n: work / f"{n}.json" for n in spaces},
            folder,
            threads,
        )
        for name in spaces:
            export_folds(files[name].pairs, folder / "folds" / title / f"{name}.parquet")
        results = Results(folder, lasting=out is not None)
    if report and out is not None:
        write_report(results)
    return results


def write_report(results: Results) -> None:
    from derivbench.results import report  # Matplotlib is slow to import

    report.write(results, {})


def _local(given: Any) -> Any:
    if isinstance(given, str | os.PathLike):
        return downloads.fetch(TypeAdapter(Location).validate_python(os.fspath(given)))
    return given


def _name(given: Any, otherwise: str) -> str:
    """A file's name without its endings, reduced to what is safe in a table."""
    if not isinstance(given, Path):
        return otherwise
    stem = re.sub(r"(\.[A-Za-z]\w{1,6})?(\.(gz|bz2|xz|zip))?$", "", given.name)
    letters = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w.-]+", "-", letters)[:80].strip("._-") or otherwise


def _named(vectors: Any) -> dict[str, Any]:
    if isinstance(vectors, Mapping):
        named = {plain_name(str(name)): _local(given) for name, given in vectors.items()}
    else:
        named = {}
        for given in map(_local, vectors if isinstance(vectors, list | tuple) else [vectors]):
            name = _name(given, "vectors")
            named[name if name not in named else f"{name}-{len(named) + 1}"] = given
    if not named:
        raise InputError("no vectors given")
    return named


def _readings(settings: Mapping[str, Any], names: Iterable[str]) -> dict[str, Reading]:
    shared = {key: value for key, value in settings.items() if key in Reading.model_fields}
    for key in settings.keys() - shared.keys() - set(names):
        raise unknown("space setting", key, [*Reading.model_fields, *names])
    own = {name: {} if name in shared else dict(settings.get(name, {})) for name in names}
    return {name: Reading.parse(shared | own[name]) for name in names}


def _protect(inputs: list[Any], out: Path, title: str, spaces: Iterable[str]) -> None:
    written = [
        *TABLES,
        *(f"folds/{title}/{space}.parquet" for space in spaces),
        "tables/tables.xlsx",
    ]
    for path in inputs:
        if isinstance(path, Path) and path.resolve() in [
            (out / name).resolve() for name in written
        ]:
            raise InputError(f"{path} would be overwritten by the results; choose another folder")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; the results need a folder")
