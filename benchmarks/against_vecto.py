"""3CosAvg and LRCos on BATS, by derivbench with `--protocol vecto` and by vecto itself.

    python -m venv /tmp/vecto && /tmp/vecto/bin/pip install vecto==0.2.21 "setuptools<81"
    python benchmarks/against_vecto.py /tmp/vecto/bin/python BATS_3.0

Both get the same matrix, with one lower-case word to a row, and each is timed as a whole process.
Ours is timed twice: on a file that it has not seen, and on one that an earlier call has stored.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np

OURS = {"3CosAvg": "avgadd", "LRCos": "lrcos"}


def run_vecto(folder, method, seed):
    """Runs in vecto's environment. Its ranks start at 0."""
    # Importing its corpus tools would download data for NLTK, and analogies need neither.
    sys.modules["vecto.corpus"] = sys.modules["vecto.corpus.tokenization"] = MagicMock()
    import sklearn.model_selection  # noqa: F401  (vecto uses it without importing it)
    from vecto.benchmarks.analogy.analogy import Analogy, select_method
    from vecto.benchmarks.analogy.io import get_pairs
    from vecto.embeddings.dense import WordEmbeddingsDense
    from vecto.vocabulary import Vocabulary

    random.seed(int(seed))
    space = WordEmbeddingsDense()
    space.matrix = np.load(Path(folder, "vectors.npy"))
    space.vocabulary = Vocabulary()
    space.vocabulary.lst_words = Path(folder, "words.txt").read_text("utf-8").split("\n")
    space.vocabulary.dic_words_ids = {w: row for row, w in enumerate(space.vocabulary.lst_words)}
    space.normalize()
    space.cache_normalized_copy()
    benchmark = Analogy(method=method)
    ranks = []
    for file in sorted(Path(folder, "bats").iterdir()):
        benchmark.solver = select_method(method)(space, exclude=True)
        for question in benchmark.run_category(get_pairs(file))["details"]:
            answers = "/".join(question["expected answer"])
            ranks.append([file.stem, question["b"], answers, question["rank"] + 1])
    Path(folder, "vecto.json").write_text(json.dumps(ranks))


def write_space(name, bats, rows, folder):
    """With `rows`, the words of BATS and a random sample of the others."""
    import derivbench

    space = derivbench.load_space(name)
    row_of = {}
    for row, word in enumerate(space.words):
        if word.split() == [word]:
            row_of.setdefault(word.lower(), row)
    words = list(row_of)
    if rows:
        text = " ".join(file.read_text() for file in Path(bats).rglob("*.txt"))
        needed = set(text.lower().replace("/", " ").split())
        random.Random(0).shuffle(words)
        words = sorted(words, key=lambda word: word not in needed)[:rows]
    np.save(folder / "vectors.npy", space.vectors[[row_of[word] for word in words]])
    (folder / "words.txt").write_text("\n".join(words), "utf-8")
    return words


def write_pairs(bats, words, folder):
    """vecto gives an unknown word the first row's vector, so neither program gets such pairs."""
    folder.mkdir()
    for file in Path(bats).rglob("*.txt"):
        kept = []
        for line in filter(str.strip, file.read_text().lower().splitlines()):
            base, answers = line.split()
            first = answers.split("/")[0]
            if base != first and base in words and first in words:
                kept.append(f"{base}\t{answers}\n")
        (folder / file.name).write_text("".join(kept))


def timed(*command, **options):
    """Seconds of the clock and of the CPUs."""

    def now():
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([time.perf_counter(), used.ru_utime + used.ru_stime])

    start = now()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return now() - start


def compare(method, options, folder):
    import pandas as pd

    def evaluate(name, *flags):
        return timed(
            *(sys.executable, "-m", "derivbench", "evaluate", "--protocol", "vecto", "--lowercase"),
            *("--vectors", folder / "vectors.npy", "--words", folder / "words.txt"),
            *("--pairs", folder / "bats", "--methods", name, "--scalings", "none", "--letters", ""),
            *("--out", folder / method, "--no-report", "--seed", options.seed, *flags),
            env=os.environ | {"DERIVBENCH_CACHE": str(folder / f"cache of {method}")},
        )

    evaluate("baseline")  # stores the space, and compiles what is not compiled yet
    ours = {"with the space stored": evaluate(OURS[method])}
    ours["from the file"] = evaluate(OURS[method], "--no-cache")
    theirs = timed(
        *(options.python, "-P", __file__, "--as-vecto", folder, method, options.seed),
        env={name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
    )
    key = ["pattern", "base", "derived"]
    vecto = pd.DataFrame(json.loads((folder / "vecto.json").read_text()), columns=[*key, "vecto"])
    found = pd.read_parquet(folder / method / "predictions.parquet")
    both = found.merge(vecto.drop_duplicates(key), on=key)
    hits = both[["rank", "vecto"]] == 1
    print(
        f"{method}: {len(found):,} questions, vecto {len(vecto):,}, shared {len(both):,}; "
        f"the same rank for {(both['rank'] == both['vecto']).sum():,}, "
        f"the same verdict for {(hits['rank'] == hits['vecto']).sum():,}; "
        f"accuracy {hits['rank'].mean():.2%}, vecto {hits['vecto'].mean():.2%}"
    )
    for start, times in ours.items():
        for clock, our_time, their_time in zip(("wall", "CPU"), times, theirs, strict=True):
            ratio = their_time / our_time
            print(f"  {start}, {clock}: {our_time:.1f} s, vecto {their_time:.1f} s, {ratio:.1f}x")
    if options.keep:
        both[[*key, "rank", "vecto"]].to_csv(options.keep / f"{method}.csv", index=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("python", help="the interpreter of vecto's environment")
    parser.add_argument("bats", type=Path, help="the folder of BATS, or one of its four parts")
    parser.add_argument("--space", default="en_core_web_lg", help="a name or a file")
    parser.add_argument("--rows", type=int, help="cut the space to this many words")
    parser.add_argument("--methods", nargs="+", choices=OURS, default=list(OURS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for both programs' ranks")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        words = write_space(options.space, options.bats, options.rows, Path(folder))
        write_pairs(options.bats, set(words), Path(folder, "bats"))
        print(f"{len(words):,} words")
        for method in options.methods:
            compare(method, options, Path(folder))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--as-vecto"]:
        run_vecto(*sys.argv[2:])
    else:
        main()
