"""Writing the predictions and all tables of a run."""

import json
import os
import platform
import tempfile
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import derivbench
from derivbench.compute import blas, cpus
from derivbench.config.errors import InputError
from derivbench.datasets.filtering import ADDED
from derivbench.datasets.reading import KEY
from derivbench.io import atomic
from derivbench.results import claims, grids, markup, scores, significance
from derivbench.results.outcome import Outcome
from derivbench.results.run import TABLES, Run
from derivbench.results.verdicts import Verdicts

HUBNESS = ["space", "scaling", "queries", "estimate", "skewness", "robin_hood", "antihubs"]


class Files(NamedTuple):
    """What the earlier stages made for one experiment."""

    space: Path
    pairs: Path
    ranks: Sequence[Path]

    @staticmethod
    def dealt(spaces: list[Path], pairs: list[Path], ranks: list[Path]) -> list["Files"]:
        """From flat lists in the order of the experiments, which have equally many ranks."""
        parts = [ranks[span] for span in cpus.spans(len(ranks), len(ranks) // len(pairs))]
        return [Files(*own) for own in zip(spaces, pairs, parts, strict=True)]


def outcomes_of(run: Run, files: Sequence[Files]) -> list[Outcome]:
    outcomes = [
        Outcome.read(experiment, own.pairs, own.ranks, run.methods, run.scalings, run.seed)
        for experiment, own in zip(run.experiments, files, strict=True)
    ]
    if not all(outcome.configurations for outcome in outcomes):
        raise InputError(
            "none of the methods makes sense with these scalings; add the scaling none"
        )
    return outcomes


def tabulate(
    run: Run, files: Sequence[Files], hubness: Mapping[str, Path], out: Path, threads: int
) -> None:
    """Earlier results stay until all the new ones are whole."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".run.json.partial-", dir=out) as side:
        with blas.single_threaded():
            _write(run, files, hubness, Path(side), threads)
        (out / "tables").mkdir(exist_ok=True)
        for name in TABLES:
            os.replace(Path(side, name), out / name)


def _write(
    run: Run, files: Sequence[Files], hubness: Mapping[str, Path], out: Path, threads: int
) -> None:
    outcomes, tables = outcomes_of(run, files), out / "tables"
    tables.mkdir()
    write_predictions(outcomes, files, out / "predictions.parquet")
    pa.default_memory_pool().release_unused()  # NumPy, which works from here on, cannot reuse it
    overall = pd.concat(cpus.in_order(scores.overall, outcomes, min(threads, 3)))
    patterns, breakdown, ratings, dropped = (
        pd.concat(map(make, outcomes), ignore_index=True)
        for make in (scores.by_pattern, scores.breakdowns, scores.ratings, scores.dropped)
    )
    tests = significance.table(outcomes, run)
    verdicts = Verdicts(tests)
    run = _described(run, files, hubness)
    run.claims = claims.judge(outcomes, verdicts, run)
    (out / "run.json").write_text(run.model_dump_json(indent=1), encoding="utf-8")
    hubs = pd.DataFrame(
        [{"space": s, **r} for s, own in run.hubness.items() for r in own], columns=HUBNESS
    )
    for name, frame in {
        "scores": overall,
        "significance": tests,
        "ratings": ratings,
        "hubness": hubs,
    }.items():
        write_tsv(frame, tables / f"{name}.tsv")
    dropped.to_parquet(out / "dropped.parquet", index=False)
    patterns.to_parquet(tables / "patterns.parquet", index=False)
    breakdown.to_parquet(tables / "breakdown.parquet", index=False)
    layouts = {
        "main": grids.main(overall, verdicts, run),
        "all": grids.everything(overall, verdicts, run),
        "patterns": grids.across(patterns, ["pattern"], run),
        "breakdown": grids.across(breakdown, ["column", "value"], run),
        "dropped": grids.plain(dropped),
    }
    for name, grid in layouts.items():
        (tables / f"{name}.md").write_text(markup.markdown(grid), encoding="utf-8")
    (tables / "main.tex").write_text(markup.latex(layouts["main"]), encoding="utf-8")


def write_tsv(frame: pd.DataFrame, path: Path) -> None:
    """Only for validated names and numbers: a spreadsheet would run a word such as -ly."""
    atomic.write_text(path, frame.round(12).to_csv(sep="\t", index=False))


def write_predictions(outcomes: Sequence[Outcome], files: Sequence[Files], path: Path) -> None:
    listed = [outcome.listed for outcome in outcomes]
    carried = list(dict.fromkeys(c for pairs in listed for c in pairs if c not in KEY + ADDED))
    front, back = [*KEY, "fold"], ["family", "candidates", *carried]
    with atomic.replacing(path) as draft:
        writer = None
        for outcome, own in zip(outcomes, files, strict=True):
            frame = outcome.listed.reindex(columns=front + back).astype(
                dict.fromkeys(carried, "str")
            )
            pairs = pa.Table.from_pandas(frame, preserve_index=False)
            for batch in (
                b for file in own.ranks for b in pq.ParquetFile(file).iter_batches(1 << 15)
            ):
                chosen = pairs.take(batch["pair"])
                table = pa.table(
                    {
                        key: pa.repeat(getattr(outcome.experiment, key), len(batch))
                        for key in ("dataset", "space")
                    }
                    | {name: chosen[name] for name in front}
                    | {name: batch[name] for name in batch.schema.names if name != "pair"}
                    | {name: chosen[name] for name in back}
                )
                writer = writer or pq.ParquetWriter(draft, table.schema, compression="zstd")
                writer.write_table(table)
        assert writer
        writer.close()


def _described(run: Run, files: Sequence[Files], hubness: Mapping[str, Path]) -> Run:
    packages = ("numpy", "numba", "scipy", "pandas", "gensim")
    met = list(zip(run.experiments, files, strict=True))
    return run.model_copy(
        update={
            "versions": {"derivbench": derivbench.__version__, "python": platform.python_version()}
            | {package: metadata.version(package) for package in packages},
            "spaces": {m.space: json.loads((f.space / "space.json").read_bytes()) for m, f in met},
            "datasets": {
                m.dataset: json.loads(pq.read_schema(f.pairs).metadata[b"sha256"]) for m, f in met
            },
            "hubness": {space: json.loads(file.read_bytes()) for space, file in hubness.items()},
        }
    )
