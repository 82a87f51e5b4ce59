"""Every method, scaling and reader, and the report, through each interface.

python benchmarks/features.py [STEP ...]
"""

import gzip
import json
import shutil
import sys
from collections import defaultdict

import msgpack
import numpy as np
import pandas as pd
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model
from interfaces import NAMES, Project, generated, words_of

import harness
from derivbench import compare
from derivbench.config.project import STUDY
from derivbench.methods.registry import Registry
from derivbench.search.scalings import Scalings
from derivbench.spaces.readers import binary, spacy
from harness import header, row

ALL = ",".join(STUDY), "none,ls15"
OPTIONAL = {"curves": "learning", "repeats": "repeats"}
CHOICES = [(name.replace("<k>", "5"), "none") for name in Registry().methods]
CHOICES += [("bestadd5", name.replace("<k>", "15")) for name in list(Scalings().summaries)[1:]]


def seconds(values):
    return [f"{value:.1f}" for value in values]


def label(method, scaling):
    return f"`{method}`" if scaling == "none" else f"`{method}`, `{scaling}`"


def memory_limit(rows, dimensions):
    return (8 * dimensions + 188) * rows / 1e6 + 500


def compile_kernels(folder):
    generated(folder / "warm", 3000, 20, 200).every_way("lrcos,ranker", "none,ls15,mp", report=True)


def methods(folder):
    projects = [
        generated(folder / "small", 5000, 300, 100),
        generated(folder / "large", 100_000, 300, 1000),
    ]
    header("Seconds", *(f"{size}: {name}" for size in ("Small", "Large") for name in NAMES))
    for project in projects:
        project.every_way("baseline", "ls15")
    for choice in CHOICES:
        row(label(*choice), *seconds(s for project in projects for s in project.every_way(*choice)))


def sizes(folder):
    shapes = [(100, 300), (1000, 300), (10_000, 300), (1000, 50), (1000, 1024)]
    header("Seconds", *(f"{pairs:,} pairs, {size:,} dimensions" for pairs, size in shapes))
    projects = [generated(folder / f"{p}-{size}", 20_000, size, p) for p, size in shapes]
    for project in projects:
        project.python("baseline", "ls15")
    for choice in CHOICES:
        if choice[0] != "classifier":  # it shares the ranker's long fit
            row(label(*choice), *seconds(project.python(*choice) for project in projects))


def _vector_files(folder, rows):
    """The same words in each format, with the settings that it needs."""
    matrix = harness.clustered(rows, 300)
    words, keyed = words_of(matrix), KeyedVectors(300)
    keyed.add_vectors(words, matrix)
    keyed.save(str(folder / "v.kv"))
    harness.write_text(folder / "v.vec", words, matrix)
    (folder / "v.vec.gz").write_bytes(gzip.compress((folder / "v.vec").read_bytes(), 1))
    binary.write(folder / "v.bin", words, matrix)
    np.save(folder / "v.npy", matrix)
    (folder / "words").write_text("\n".join(words))
    pd.DataFrame({"word": words, "vector": list(matrix)}).to_parquet(folder / "v.parquet")
    model = FastText([words], vector_size=300, min_count=1, bucket=rows, epochs=1)
    save_facebook_model(model, str(folder / "fasttext.bin"))
    (folder / "spacy").mkdir()
    shutil.copy(folder / "v.npy", folder / "spacy/vectors")
    (folder / "spacy/strings.json").write_text(json.dumps(words))
    keys = dict(zip(spacy.keys_of(words).tolist(), range(rows), strict=True))
    (folder / "spacy/key2row").write_bytes(msgpack.packb(keys))
    return {
        "Text": ("v.vec", {}),
        "Text, gzip": ("v.vec.gz", {}),
        "word2vec binary": ("v.bin", {}),
        "fastText model": ("fasttext.bin", {}),
        "spaCy": ("spacy", {}),
        "NumPy": ("v.npy", {"words": str(folder / "words")}),
        "Parquet": ("v.parquet", {}),
        "gensim": ("v.kv", {"format": "gensim"}),
    }


def vectors(folder):
    cells, counts = defaultdict(list), (5000, 200_000)
    for rows in counts:
        files = folder / str(rows)
        pairs = generated(files, 1000, 5, 100).pairs
        for name, (file, settings) in _vector_files(files, rows).items():
            project = Project(files, files / file, pairs, **settings)
            project.command("baseline", "none", cache=False)
            cells[name] += [
                project.python("baseline", "none", cache=False),
                project.command("baseline", "none", cache=False),
                project.workflow("baseline", "none", cache=False),
            ]
    header("Seconds", *(f"{rows:,} rows: {name}" for rows in counts for name in NAMES))
    for name, times in cells.items():
        row(name, *seconds(times))


def lists(folder):
    project, counts = generated(folder, 200_000, 16, 100_000, 20), (100, 100_000)
    whole = pd.read_csv(project.pairs, sep="\t")
    writers = {
        "tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
        "csv": lambda frame, path: frame.to_csv(path, sep=";", index=False, encoding="utf-16"),
        "xlsx": lambda frame, path: frame.to_excel(path, index=False),
        "parquet": lambda frame, path: frame.to_parquet(path),
    }
    project.every_way("baseline", "none")
    header("Seconds", *(f"{count:,} pairs: {name}" for count in counts for name in NAMES))
    for ending, write in writers.items():
        cells, project.pairs = [], folder / f"list.{ending}"
        for count in counts:
            write(whole.sort_values("pattern")[:count], project.pairs)
            cells += project.every_way("baseline", "none")
        row(f".{ending}", *seconds(cells))


def _growing(folder, *counts):
    """One space of 200,000 x 100 whose neighbors are ready, with each number of pairs in turn."""
    project = generated(folder, 200_000, 100, 100_000, 20)
    whole = pd.read_csv(project.pairs, sep="\t")
    whole[:200].to_csv(project.pairs, sep="\t", index=False)
    project.every_way(*ALL)
    for count in counts:
        whole[:count].to_csv(project.pairs, sep="\t", index=False)
        yield f"{count:,}", project


def pairs(folder):
    largest = f"Largest job (limit {memory_limit(200_000, 100):.0f} MB)"
    header("Pairs", *NAMES, *(f"{name} with report" for name in NAMES), largest)
    for count, project in _growing(folder, 200, 10_000, 100_000):
        cells = seconds(project.every_way(*ALL) + project.every_way(*ALL, report=True))
        row(count, *cells, f"{project.jobs().memory.max():.0f} MB")


def patterns(folder):
    project = generated(folder, 200_000, 100, 100_000, 2000)
    project.python("baseline", "ls15")
    project.workflow("baseline", "ls15", letters=False)
    header("Seconds", *NAMES)
    row("100,000 pairs in 2,000 patterns", *seconds(project.every_way(*ALL)))
    row("Without the letters control", "", "", *seconds([project.workflow(*ALL, letters=False)]))


def analyses(folder):
    """Ten times the pairs of a German dataset, in a space whose neighbors are ready."""
    project = generated(folder, 50_000, 100, 12_000, 7)
    chosen = "avgadd,bestadd5", "none,ls15"
    project.every_way("baseline", "ls15")
    header("Seconds", *NAMES)
    row("Tables with the analyses", *seconds(project.every_way(*chosen)))
    row("With the report", *seconds(project.every_way(*chosen, report=True)))
    for target, options in {"curves": {"curves": True}, "repeats": {"repeats": 5}}.items():
        flag = "--curves" if target == "curves" else "--repeats=5"
        times = (
            project.python(*chosen, **options),
            project.command(*chosen, flags=[flag]),
            project.workflow(*chosen, target=f"results/tables/{OPTIONAL[target]}.tsv"),
        )
        row(f"`{target}`", *seconds(times))
    runs = folder / "python", folder / "command"
    times = harness.timed(compare, *runs)[0], harness.derivbench(folder, "compare", *runs)[0]
    row("`compare`", *seconds(times), "")


def small(folder):
    project = generated(folder, 5000, 300, 100)
    project.every_way(*ALL)
    header("Seconds", *NAMES)
    row("100 pairs on 5,000 words", *seconds(project.every_way(*ALL)))


def ranker(folder):
    header("Pairs", "Workflow with report", "Largest job")
    for count, project in _growing(folder, 10_000, 100_000):
        total = project.workflow("ridge,ranker", ALL[1], report=True)
        row(count, f"{total:.1f}", f"{project.jobs().memory.max():.0f} MB")


def start(folder):
    header("Command", "Seconds")
    project, root = generated(folder, 5000, 300, 1000), harness.WORK.parent
    predict = ["predict", "lachen", "--pattern=an-", "--dataset=pv-open"]
    for name, run in {
        "`derivbench --help`": lambda: harness.derivbench(folder, "--help")[0],
        "The default run with nothing to do": lambda: harness.derivbench(root, "run")[0],
        "`derivbench predict` in the default space": lambda: harness.derivbench(root, *predict)[0],
        "A warm `derivbench evaluate` on 5,000 words": lambda: project.command(*ALL),
        "The same with its report": lambda: project.command(*ALL, report=True),
    }.items():
        row(name, f"{min(run() for _ in range(3)):.2f}")


def huge(folder):
    """A quarter of an hour, so it runs only when named."""
    project = generated(folder, 2_000_000, 300, 2000, 10)
    total = project.workflow(f"{ALL[0]},ridge,ranker", ALL[1], report=True)
    limit = memory_limit(2_000_000, 300)
    header(f"{total:.0f} s", "Jobs", "Seconds", "Longest", f"Peak (limit {limit:.0f} MB)")
    for rule, jobs in project.jobs().groupby("rule"):
        figures = jobs.work.sum(), jobs.work.max(), jobs.memory.max()
        row(rule, len(jobs), *(f"{figure:.0f}" for figure in figures))


USUAL = small, methods, sizes, vectors, lists, pairs, patterns, analyses, ranker, start

if __name__ == "__main__":
    steps = {step.__name__: step for step in (*USUAL, huge)}
    if unknown := set(sys.argv[1:]) - set(steps):
        sys.exit(f"No such step: {', '.join(sorted(unknown))}. Choose from {', '.join(steps)}.")
    for step in [steps[name] for name in sys.argv[1:]] or USUAL:
        with harness.scratch(fresh_cache=step is not start) as folder:  # that needs the downloads
            compile_kernels(folder)
            step(folder)
