"""The likeliest derived words for any base."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.compute as pc

from derivbench.compute import blas, cpus
from derivbench.config import project
from derivbench.config.errors import InputError, unknown
from derivbench.evaluation.prediction import Predictor
from derivbench.io import progress
from derivbench.io.rows import clean
from derivbench.methods.contract import Vectors
from derivbench.pipeline.inputs import File
from derivbench.pipeline.plan import evaluation, search, spaces
from derivbench.pipeline.plan.project import Plan
from derivbench.pipeline.rules import command
from derivbench.pipeline.step import Step
from derivbench.search.searcher import Searcher
from derivbench.search.shards import read_table
from derivbench.spaces.space import Space

MOST_PREDICTIONS = 1000


def predict(
    words: str | Sequence[str],
    pattern: str,
    dataset: str,
    *,
    space: str | None = None,
    method: str = "bestadd5",
    scaling: str = "ls15",
    top: int = 10,
    configfiles: Sequence[str | os.PathLike] = (),
    threads: int | None = None,
) -> Any:
    """A record for one word, or a list of records for a list of words.

    A record has `base`, `pattern`, `dataset`, `space`, `method`, `scaling`, `predictions` (each
    with its `word`, and a `distance` where lower is better), `exemplars`, `left_out` (pairs kept
    from training) and `answers` (the dataset's own, with their `rank`). In a list, an unknown word
    gets an `error` in place of predictions. Names come from the working folder's configuration.
    """
    if not 1 <= top <= MOST_PREDICTIONS:
        raise InputError(f"top must be 1 to {MOST_PREDICTIONS:,}, not {top}")
    threads = cpus.usable(threads)
    plan = _plan([Path(file) for file in configfiles], dataset, space, method, scaling)
    space, pattern = plan.spaces[0], clean(pattern)
    pairs_step = evaluation.pairs(plan, dataset, space)
    if plan.config.rules:
        _run_users_rules(pairs_step, configfiles)
    stored = Space(_made(spaces.searched(plan, space), threads))
    pairs = pd.read_parquet(pairs_step.make(threads) / "pairs.parquet")
    _check_pattern(pairs, pattern, space)
    bases = [clean(word) for word in ([words] if isinstance(words, str) else words)]
    rows = stored.find(bases)
    if isinstance(words, str) and rows[0] < 0:
        raise _unknown_word(stored, bases[0])

    neighbors = search.neighbors(plan, space, plan.depth)
    table = read_table(_made(neighbors, threads) / "table.npy") if neighbors else None
    chosen = plan.methods[method]
    searcher = Searcher(stored.geometry, table, [plan.scalings[scaling]], threads)
    vectors = Vectors(stored.geometry, table and table.first(chosen.neighbors))
    predictor = Predictor(stored, vectors, pairs, pattern)
    with blas.single_threaded():
        found = predictor.run(rows[rows >= 0], chosen, searcher, top, plan.run.seed)

    asked = dict(pattern=pattern, dataset=dataset, space=space, method=method, scaling=scaling)  # noqa: C408
    records = []
    for base, row in zip(bases, rows.tolist(), strict=True):
        outcome = found[row] if row >= 0 else {"error": str(_unknown_word(stored, base))}
        records.append({"base": base, **asked, **outcome})
    return records[0] if isinstance(words, str) else records


def _plan(files: list[Path], dataset: str, space: str | None, method: str, scaling: str) -> Plan:
    config = project.from_files(files)
    if dataset not in config.datasets:
        raise unknown("dataset", dataset, config.datasets)
    if space is not None and space not in config.spaces:
        raise unknown("space", space, config.spaces)
    if method in config.predicted:
        raise InputError(f"{method} was predicted elsewhere, so it cannot predict for new words")
    language = config.datasets[dataset].language
    by_preference = [*config.run.spaces, *config.spaces]
    fitting = [name for name in by_preference if config.spaces[name].language == language]
    wanted = {
        "datasets": [dataset],
        "spaces": [space] if space else fitting[:1] or config.run.spaces,
        "methods": [method],
        "scalings": [scaling],
    }
    selection = config.run.parse(config.run.model_dump() | wanted)
    return Plan(config.model_copy(update={"run": selection}))


def _run_users_rules(step: Step, configfiles: Sequence[str | os.PathLike]) -> None:
    files = [str(given.path) for given in step.upstream() if isinstance(given, File)]
    command.run_quietly(files, configfiles)


def _made(step: Step, threads: int) -> Path:
    if step.awaited() or not step.is_done():
        progress.say(f"Preparing {step.label}, which is needed only once.")
    return step.make(threads)


def _check_pattern(pairs: pd.DataFrame, pattern: str, space: str) -> None:
    listed = pairs["pattern"] == pattern
    if not listed.any():
        raise unknown("pattern", pattern, sorted(set(pairs["pattern"])))
    if pairs.loc[listed, "dropped"].notna().all():
        raise InputError(f"{space} has vectors for too few pairs of the pattern {pattern!r}")


def _unknown_word(space: Space, word: str) -> InputError:
    """Only words that share an end with it are compared, which keeps the search instant."""
    same_start = pc.starts_with(space.words, word[:3], ignore_case=True)
    alike = space.words.filter(pc.or_(same_start, pc.ends_with(space.words, word[-4:])))
    close = pc.less_equal(pc.abs(pc.subtract(pc.utf8_length(alike), len(word))), 2)
    return unknown("word", word, alike.filter(close).to_pylist()[:20_000] or space.labels(range(2)))
