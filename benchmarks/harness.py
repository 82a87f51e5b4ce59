"""What the benchmarks share: clocks, generated inputs, and the machine's own limits."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from derivbench.compute import cpus
from derivbench.compute.compiled import frozen
from derivbench.search import neighbors
from derivbench.search._kernel import screen
from derivbench.spaces.space import Space
from derivbench.spaces.unit import to_unit

THREADS = cpus.available()
WORK = Path(__file__).parents[1] / "work"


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
def scratch(own_cache=False):
    with tempfile.TemporaryDirectory() as folder:
        changes = {"DERIVBENCH_CACHE": folder} if own_cache else {}
        with patch.dict(os.environ, changes):
            yield Path(folder)


def default_space(name):
    if not (WORK / "spaces" / name).exists():
        sys.exit("The benchmarks use the default spaces; `make run` prepares them.")
    return Space(WORK / "spaces" / name)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def int8_rate():
    """Multiply-adds a second of the int8 screen on all threads, when no pair passes it."""
    if not screen.int8_works():
        return float("nan")
    matrix = frozen(to_unit(np.random.default_rng(0).standard_normal((2048, 300)))[0], np.float32)
    side = neighbors._Side(matrix, np.arange(2048), 1, screen.frame_for(matrix, np.arange(2048)), 1)
    side.lists.gates.fill(2)

    def spin(_):
        tile, hits = screen.Tile(0, 2048, 0, 2048, screen.NO_PRODUCT), screen.room(2048)
        for _ in range(100):
            neighbors._visit(
                matrix, side.lists, side.lists, False, hits, side.left, side.right, tile
            )

    seconds = timed(lambda: list(cpus.in_order(spin, range(THREADS), THREADS)), repeats=3)[0]
    return THREADS * 100 * 2048**2 * 300 / seconds


def float_rate(dimensions=300):
    a, b = np.ones((2, 4096, dimensions), np.float32)
    out = np.empty((4096, 4096), np.float32)
    return 4096**2 * dimensions / timed(np.matmul, a, b.T, out=out, repeats=5)[0]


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


def with_best_blas():
    """Restart under the OpenBLAS kernel with which faiss is fastest.

    The OpenBLAS in faiss's wheel predates recent CPUs, and is five times slower unless told.
    """
    if os.environ.get("DERIVBENCH_BLAS_CHOSEN"):
        return
    probe = (
        "import faiss, numpy, time; x = numpy.random.rand(8192, 300).astype('f'); "
        "t = time.time(); faiss.knn(x, x, 1, faiss.METRIC_INNER_PRODUCT); print(time.time() - t)"
    )
    plain = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    choices = [plain, *(plain | {"OPENBLAS_CORETYPE": core} for core in ("Haswell", "SkylakeX"))]

    def seconds(environment):
        done = subprocess.run([sys.executable, "-c", probe], env=environment, capture_output=True)
        return float(done.stdout) if done.returncode == 0 else float("inf")

    best = min(choices, key=seconds) | {"DERIVBENCH_BLAS_CHOSEN": "1"}
    os.execve(sys.executable, [sys.executable, *sys.argv], best)
