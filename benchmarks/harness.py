"""What the benchmarks share: clocks, real spaces, and generated inputs."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from derivbench.compute import cpus
from derivbench.config.project import load
from derivbench.pipeline.plan import evaluation, search, spaces
from derivbench.pipeline.plan.project import Plan
from derivbench.search.shards import read_table
from derivbench.spaces.space import Space

THREADS = cpus.available()
WORK = Path(os.environ.get("BENCHMARK_WORK", Path(__file__).parents[1] / "work")).absolute()


def timed(function, *arguments, repeats=1, **options):
    """The shortest time, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times), result


def derivbench(folder, *arguments):
    """Run the command, and return its seconds and the peak megabytes of its largest process."""
    # A child inherits its parent's peak, so a small go-between starts it.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print('peak', resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [
        sys.executable,
        "-c",
        measure,
        sys.executable,
        "-m",
        "derivbench",
        *map(str, arguments),
    ]
    seconds, done = timed(subprocess.run, command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return seconds, int(re.findall(r"peak (\d+)", done.stdout)[-1]) * 1024 / 1e6


@contextmanager
def scratch(fresh_cache=False):
    with tempfile.TemporaryDirectory() as folder:
        changes = {"DERIVBENCH_CACHE": folder} if fresh_cache else {}
        with patch.dict(os.environ, changes):
            yield Path(folder)


@cache
def plan_of(space):
    """The pipeline for one space of the catalogue. It reuses what a run has left in `work`."""
    datasets = ["pv-open", "kisselew-open", "lazaridou-open"]
    run = {"spaces": [space], "datasets": datasets}
    return Plan(load({"run": run, "paths": {"work": str(WORK)}}))


def default_space(name):
    return Space(spaces.searched(plan_of(name), name).make(THREADS))


def table_of(space):
    folder = search.neighbors(plan_of(space), space, 15).make(THREADS)
    return read_table(folder / "table.npy", 15)


def pairs_of(dataset, space):
    folder = evaluation.pairs(plan_of(space), dataset, space).make(THREADS)
    return pq.ParquetFile(folder / "pairs.parquet").read()


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def clustered(rows, dimensions, seed=0):
    """Rows around a few thousand centres, a rough stand-in for word vectors."""
    random = np.random.default_rng(seed)
    vectors = random.standard_normal((rows, dimensions), np.float32)
    centres = random.standard_normal((rows // 100 + 1, dimensions), np.float32)
    for span in cpus.spans(rows, 10_000):
        vectors[span] += centres[random.integers(len(centres), size=len(vectors[span]))]
    return vectors


def planted(vectors, pairs, patterns=10):
    """Make the second `pairs` rows derive from the first, and return their list."""
    random = np.random.default_rng(1)
    pattern = np.arange(pairs) % patterns
    offsets = random.standard_normal((patterns, vectors.shape[1]), np.float32)
    vectors[pairs : 2 * pairs] += 0.6 * vectors[:pairs] + 0.5 * offsets[pattern]
    names = {
        "pattern": ("p", pattern),
        "base": ("w", range(pairs)),
        "derived": ("w", range(pairs, 2 * pairs)),
    }
    return pd.DataFrame(
        {key: [f"{mark}{n}" for n in numbers] for key, (mark, numbers) in names.items()}
    )


def write_corpus(path, tokens):
    """Lines of 20 words, drawn by Zipf's law from 200,000."""
    random, words = np.random.default_rng(0), np.array([f"w{n:x}" for n in range(200_000)], object)
    shares = np.cumsum(1 / np.arange(3, 200_003) ** 1.1)
    with open(path, "w") as file:
        for _ in range(tokens // 1_000_000):
            drawn = words[np.searchsorted(shares, random.random(1_000_000) * shares[-1])]
            file.writelines(" ".join(line) + "\n" for line in drawn.reshape(-1, 20).tolist())


def write_text(path, words, vectors):
    """With four decimals, as fastText's files have."""
    import pyarrow as pa
    from pyarrow import csv

    with open(path, "wb") as file:
        file.write(b"%d %d\n" % vectors.shape)
        for span in cpus.spans(len(words), 20_000):
            columns = [words[span], *vectors[span].round(4).T]
            table = pa.table(columns, names=list(map(str, range(len(columns)))))
            csv.write_csv(
                table,
                file,
                csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none"),
            )
