"""Recognising what was stored in results format 1, which kept no list of our files."""

import base64
import json
import os
import shutil
from ast import literal_eval
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from derivbench.io import checksums, progress
from derivbench.results.files import table_files

KEPT = "format-1"
_TABLES = (
    "scores.tsv main.md main.tex all.md significance.tsv patterns.md patterns.parquet breakdown.md "
    "breakdown.parquet ratings.tsv dropped.md hubness.tsv tables.xlsx sweep.tsv spelling.tsv "
    "spelling.md spelling-significance.tsv rules.md"
)
_FOLD_COLUMNS = ["pattern", "base", "derived", "fold", "family"]


def _run(results: Path) -> dict[str, Any]:
    try:
        run = json.loads((results / "run.json").read_bytes())
    except (OSError, ValueError):
        return {}
    return run if isinstance(run, dict) and {"format", "methods", "scalings"} <= run.keys() else {}


def result_files(results: Path) -> list[str]:
    """The files that belong to the folder's run.json."""
    run = _run(results)
    if not run:
        return []
    names = ["run.json", "report.html", "predictions.parquet", "dropped.parquet"]
    names += ["spelling.parquet", *(f"tables/{name}" for name in _TABLES.split())]
    names += table_files() if run["format"] > 1 else []  # its list of files was lost
    for experiment in run.get("meetings") or run["experiments"]:
        place = f"{experiment['dataset']}/{experiment['space']}"
        figures = [f"{kind}/{place}" for kind in ("methods", "recall", "patterns", "sweep")]
        figures.append(f"hubness/{experiment['space']}")
        names += [f"figures/{name}.{ending}" for name in figures for ending in ("pdf", "png")]
        names.append(f"folds/{place}.parquet")
    return [name for name in dict.fromkeys(names) if (results / name).is_file()]


def keep_results(results: Path) -> list[str]:
    """Copy them aside, since nothing tells whether the user has edited one, and name them."""
    names = result_files(results)
    kept = _free(results / KEPT)
    for name in names:
        (kept / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(results / name, kept / name)
    if names:
        progress.say(f"The earlier results are kept in {kept}")
    return names


def set_aside(file: Path) -> bool:
    """Move exported folds or trained vectors out of the way, if that is what the file holds."""
    is_vectors = file.parent.name == "vectors" and any(_descriptions(file))
    is_folds = file.parent.parent.name == "folds" and parquet_columns(file) == _FOLD_COLUMNS
    if not (is_vectors or is_folds):
        return False
    kept = _free(file.parent / KEPT / file.name)
    kept.parent.mkdir(exist_ok=True)
    file.rename(kept)
    progress.say(f"The earlier {file} is kept as {kept}")
    return True


def _free(path: Path) -> Path:
    while os.path.lexists(path):
        path = path.with_stem(f"{path.stem}+")
    return path


def parquet_columns(file: Path) -> list[str]:
    import pyarrow.parquet as pq

    try:
        return list(pq.read_schema(file).names)
    except (OSError, ValueError):
        return []


def fits(vectors: Path, settings: dict[str, Any], text: Path | None) -> bool | None:
    """Whether the vectors were made with these settings from this text; None if nothing says."""
    verdicts = []
    for described, stamp in _descriptions(vectors):
        names = settings.keys() | (described.keys() & _SHAPING[vectors.suffix])
        verdicts.append(all(described.get(name) == settings.get(name) for name in names))
        if stamp and text and text.is_file():
            size, dated, _ = stamp.partition(":")  # a large file's stamp is no checksum
            now = str(text.stat().st_size) if dated else checksums.of_file(text)
            verdicts.append(size == now)
    return all(verdicts) if verdicts else None


_SHAPING = {
    ".bin": set(
        "model corpus_format encoding tokenize tokens columns join_particles architecture "  # noqa: SIM905
        "dimensions window min_count epochs negative subsample contexts seed repeatable language "
        "member lowercase tagged".split()
    ),
    ".parquet": {"encoder", "revision", "vocabulary", "layer", "pooling"},
}


def _descriptions(vectors: Path) -> Iterator[tuple[dict[str, Any], str | None]]:
    """The settings, and the text's stamp, that Snakemake and run.json recorded for a file."""
    note = Path(".snakemake/metadata", base64.urlsafe_b64encode(os.fsencode(vectors)).decode())
    try:
        job = json.loads(literal_eval(json.loads(note.read_bytes())["params"][0]))["settings"]
        yield job.get("spec") or job["encoding"], next(iter(job["stamp"]), None)
    except (OSError, ValueError, LookupError, TypeError, SyntaxError):
        pass
    results = vectors.parents[1]
    for run in map(_run, (results, results / KEPT)):
        scored = run.get("spaces", {}).get(vectors.stem, {}).get("sha256", {})
        if vectors.is_file() and scored.get(vectors.name) == checksums.of_file(vectors):
            described = run["configuration"]["spaces"][vectors.stem]
            if not str(described.get("encoder")).startswith("…/"):  # its path was cut
                yield described, None
