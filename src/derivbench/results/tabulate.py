"""Writing the predictions and all tables of a run."""

import json
import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import pyarrow as pa

import derivbench
from derivbench.compute import blas
from derivbench.results import claims, predictions, registry
from derivbench.results.outcome import Files, outcomes_of, probes_of
from derivbench.results.run import Run
from derivbench.spaces.space import Space

PACKAGES = ("numpy", "numba", "scipy", "pandas", "gensim")


def tabulate(
    run: Run, files: Sequence[Files], hubness: Mapping[str, Path], out: Path, threads: int
) -> None:
    """Fill the folder `out`. `files` follows the run's experiments, and `hubness` its spaces."""
    outcomes = outcomes_of(run, files)
    predictions.write(outcomes, out / "predictions.parquet")
    pa.default_memory_pool().release_unused()  # NumPy, which works from here on, cannot reuse it
    run = _completed(run, files, hubness)
    run.probes = probes_of(outcomes)
    tabulation = registry.Tabulation(run, outcomes)
    with blas.single_threaded():
        tabulation.write(out, threads)
        run.claims = claims.judge(tabulation)
    (out / "run.json").write_text(run.model_dump_json(indent=1), encoding="utf-8")


def _completed(run: Run, files: Sequence[Files], hubness: Mapping[str, Path]) -> Run:
    """The run with what only the stages' files can tell."""
    run = run.model_copy(deep=True)
    run.versions = {"derivbench": derivbench.__version__, "python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):  # gensim, on Python 3.14
            run.versions[package] = metadata.version(package)
    run.hubness = {space: json.loads(file.read_bytes()) for space, file in hubness.items()}
    for experiment, its_files in zip(run.experiments, files, strict=True):
        stored = Space(its_files.space).about
        run.spaces[experiment.space] = stored | run.spaces.get(experiment.space, {})
    return run
