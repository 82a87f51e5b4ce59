"""Every feature on small, large and awkward generated inputs, to find outliers.

    python benchmarks/shapes.py [neighbors] [methods] [pairs] [readers] [start] [huge]

`huge`, a whole run on 2,000,000 x 300, takes a quarter of an hour and runs only when named.
"""

import gzip
import json
import os
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import derivbench
import harness
import plain
from derivbench.methods.registry import STUDY, Registry
from derivbench.search.catalogue import SCALINGS
from derivbench.spaces.readers import binary
from derivbench.spaces.reading import store_file
from derivbench.spaces.spec import Reading
from derivbench.spaces.unit import to_unit
from harness import THREADS, clustered, header, planted, row, timed


def words_of(vectors):
    return [f"w{n}" for n in range(len(vectors))]


def write_project(folder, vectors, pairs, methods):
    pairs.to_csv(folder / "pairs.tsv", sep="\t", index=False)
    if not (folder / "v.bin").exists():
        binary.write(folder / "v.bin", words_of(vectors), vectors)
    config = {
        "spaces": {"v": {"language": "xx", "vectors": "v.bin"}},
        "datasets": {"p": {"language": "xx", "pairs": "pairs.tsv"}},
        "run": {"spaces": ["v"], "datasets": ["p"], "methods": methods},
    }
    (folder / "config.yaml").write_text(json.dumps(config))


def jobs_of(logs):
    """The start-up, working time and peak memory of each job, from its log."""
    pattern = r"Started in (\S+) s, worked for (\S+) s, peak memory (\d+)"
    found = {log: re.search(pattern, log.read_text()) for log in logs.rglob("*.log")}
    rows = [
        (log.relative_to(logs).parts[0].removesuffix(".log"), *map(float, m.groups()))
        for log, m in found.items()
        if m
    ]
    return pd.DataFrame(rows, columns=["rule", "start", "work", "memory"])


def limit_of(vectors):
    return (2 * vectors.nbytes + 188 * len(vectors)) / 1e6 + 500


def neighbors(folder):
    header("Neighbors of 30,000 rows", "k", "faiss", "Ours", "Ratio")
    usual = clustered(30_000, 300)
    cases = [(f"{d:,} dimensions", clustered(30_000, d), 15) for d in (50, 1024)]
    cases += [("300 dimensions", usual, k) for k in (1, 15, 100)]
    cases += [
        ("strongly anisotropic", usual + 10 * usual[0], 15),
        ("two huge coordinates", usual * np.where(np.arange(300) < 2, np.float32(100), 1), 15),
        ("30 groups of near-duplicates", usual[np.arange(30_000) % 30] + usual / 1000, 15),
    ]
    derivbench.nearest_neighbors(usual[:9000], 1)
    for name, vectors, k in cases:
        unit = to_unit(vectors)[0]
        ours, found = timed(derivbench.nearest_neighbors, unit, k, repeats=2)
        theirs, (cosines, _) = timed(plain.top, unit, unit, k + 1)
        np.testing.assert_allclose(found.cosines, cosines[:, 1:], atol=5e-6)
        row(name, k, f"{theirs:.2f} s", f"{ours:.2f} s", f"{theirs / ours:.1f}x")


def methods(folder):
    shapes = [(100, 300), (1000, 50), (1000, 300), (1000, 1024)]
    header(
        "Seconds on 20,000 rows",
        *(f"{pairs:,} pairs, {size:,} dimensions" for pairs, size in shapes),
    )
    inputs = []
    for pairs, size in shapes:
        listed = planted(vectors := clustered(20_000, size), pairs, patterns=5)
        binary.write(folder / f"{pairs}-{size}.bin", words_of(vectors), vectors)
        inputs.append((folder / f"{pairs}-{size}.bin", listed))
        derivbench.evaluate(*inputs[-1], "baseline")
    names = [name.replace("<k>", "5") for name in Registry().methods]
    scalings = [name.replace("<k>", "15") for name in SCALINGS]
    derivbench.evaluate(*inputs[0], "lrcos,ranker", scalings[:-2])
    for method, scaling in [
        *((m, "none") for m in names),
        *(("bestadd5", s) for s in scalings[1:]),
    ]:
        seconds = (timed(derivbench.evaluate, *given, method, scaling)[0] for given in inputs)
        row(f"{method} {scaling}".removesuffix(" none"), *(f"{s:.1f}" for s in seconds))


def pairs(folder):
    vectors = clustered(200_000, 100)
    listed = planted(vectors, 100_000, patterns=20)
    write_project(folder, vectors, listed, STUDY)
    derivbench.evaluate(folder / "v.bin", listed[:200], "baseline")
    harness.derivbench(folder, "run", "work/neighbors/v/k15.npy")
    header(
        "On 200,000 x 100",
        "Python",
        "Command line with report",
        "Workflow",
        f"Largest job (limit {limit_of(vectors):.0f} MB)",
    )
    for names, sizes in (STUDY, (200, 10_000, 100_000)), (["ridge", "ranker"], (10_000, 100_000)):
        for size in sizes:
            write_project(folder, vectors, listed[:size], names)
            cells = ["", ""]
            if names is STUDY:
                python = timed(derivbench.evaluate, folder / "v.bin", listed[:size])[0]
                command = harness.derivbench(
                    folder, "evaluate", "--vectors=v.bin", "--pairs=pairs.tsv", "--out=out"
                )[0]
                cells = [f"{python:.1f} s", f"{command:.1f} s"]
            workflow = harness.derivbench(
                folder, "run", "--config", f"paths={{logs: {names[0]}{size}}}"
            )[0]
            largest = jobs_of(folder / f"{names[0]}{size}").nlargest(1, "memory").iloc[0]
            label = "the study's methods" if names is STUDY else " and ".join(names)
            row(
                f"{size:,} pairs, {label}",
                *cells,
                f"{workflow:.1f} s",
                f"{largest.memory:.0f} MB ({largest.rule})",
            )


def readers(folder):
    header("Storing 100,000 x 300", "Seconds")
    vectors = clustered(100_000, 300)
    words = words_of(vectors)
    harness.write_text(folder / "v.vec", words, vectors)
    (folder / "v.vec.gz").write_bytes(gzip.compress((folder / "v.vec").read_bytes(), 1))
    binary.write(folder / "v.bin", words, vectors)
    np.save(folder / "v.npy", vectors)
    (folder / "words").write_text("\n".join(words))
    pd.DataFrame({"word": words, "vector": list(vectors)}).to_parquet(folder / "v.parquet")
    for name in ("v.vec", "v.vec.gz", "v.bin", "v.npy", "v.parquet"):
        settings = Reading(words=folder / "words")
        seconds = timed(store_file, folder / name, folder / "s", settings, THREADS, repeats=2)[0]
        row(
            name[1:],
            f"{seconds:.2f}",
        )


def start(folder):
    header("Command", "Seconds")
    listed = planted(vectors := clustered(5000, 300), 1000)
    write_project(folder, vectors, listed, STUDY)
    evaluate = ["evaluate", "--vectors=v.bin", "--pairs=pairs.tsv", "--out=out"]
    for label, place, arguments in [
        ("`derivbench --help`", folder, ["--help"]),
        ("The default run with nothing to do", harness.WORK.parent, ["run"]),
        (
            "`derivbench predict` on 500,000 words",
            harness.WORK.parent,
            ["predict", "lachen", "--pattern=an-", "--dataset=pv-open"],
        ),
        (
            "A warm `derivbench evaluate` on 5,000 words, without its report",
            folder,
            [*evaluate, "--no-report"],
        ),
        ("The same with its report", folder, evaluate),
    ]:
        row(label, f"{min(harness.derivbench(place, *arguments)[0] for _ in range(3)):.2f}")


def huge(folder):
    listed = planted(vectors := clustered(2_000_000, 300), 2000)
    write_project(folder, vectors, listed, [*STUDY, "ridge", "ranker"])
    limit = limit_of(vectors)
    del vectors
    seconds = harness.derivbench(folder, "run")[0]
    header(
        f"2,000,000 x 300: {seconds:.0f} s",
        "Jobs",
        "Seconds",
        "Longest",
        f"Peak (limit {limit:.0f} MB)",
    )
    for rule, own in jobs_of(folder / "logs").groupby("rule"):
        row(
            rule,
            len(own),
            f"{own.work.sum():.0f}",
            f"{own.work.max():.0f}",
            f"{own.memory.max():.0f}",
        )


if __name__ == "__main__":
    harness.with_best_blas()
    plain.tune_faiss(to_unit(clustered(60_000, 300))[0])
    for name in sys.argv[1:] or ["neighbors", "methods", "pairs", "readers", "start"]:
        with tempfile.TemporaryDirectory() as scratch:
            if name != "start":  # that one needs the real downloads
                os.environ["DERIVBENCH_CACHE"] = scratch
            globals()[name](Path(scratch))
            os.environ.pop("DERIVBENCH_CACHE", None)
