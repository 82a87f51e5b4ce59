"""A small run with two datasets and awkward words, for the tests of the report and the paper."""

import shutil
from functools import cache

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import toy as toys
from derivbench import evaluate
from derivbench.results import report
from derivbench.results.folder import Results, read_tsv

SCRIPT = "</script><script>alert(1)</script>"
WORDS = {"bäse1": "<img src=x>", "anbäse1": "=1+1", "bäse2": "Straße"}
LABEL = "{=$\\x$} <b>_%&| ость 性"
CITE = 'Müller & Þórr (2020), "100% {x" \\input{no} @x Большой, https://me:hunter2@x.org/?id=1'
METHODS = ["baseline", "avgadd", "scaledadd", "bestadd5"]


def evaluated(folder, toy, name, **settings):
    file = folder / f"{name}.csv"
    toy.pairs.to_csv(file, index=False)
    vectors = {"my_space": toy.frame.rename(index=WORDS)}
    settings |= {"space": {"frequency_order": True}, "out": folder / name, "report": False}
    return evaluate(vectors, file, methods=METHODS, **settings)


@cache
def written(root):
    """Made once, for tests that only read it. `evaluate` takes one dataset, so two are joined."""
    folder = root / "reported"
    folder.mkdir()
    first, second = toys.make(noise=1.5), toys.make(noise=1.5)
    first.pairs = first.pairs.replace(WORDS | {"-ly": LABEL})
    first.pairs.loc[60] = ["an-", "Straße", "-unknown"]
    first.pairs.loc[61] = ["an-", SCRIPT, "anbäse0"]
    second.pairs = second.pairs.replace(WORDS).iloc[30:]
    runs = [evaluated(folder, first, "first"), evaluated(folder, second, "second")]

    joined = shutil.copytree(runs[0].folder, folder / "joined")
    for file in [*joined.glob("*.parquet"), *joined.glob("tables/*.parquet")]:
        parts = [pq.read_table(run.folder / file.relative_to(joined)) for run in runs]
        pq.write_table(pa.concat_tables(parts, promote_options="permissive"), file)
    for file in joined.glob("tables/*.tsv"):
        parts = [read_tsv(run.folder / file.relative_to(joined)) for run in runs]
        pd.concat(parts).drop_duplicates().to_csv(file, sep="\t", index=False)
    run = runs[0].run
    run.experiments += runs[1].run.experiments
    run.claims += runs[1].run.claims
    run.citations = {"datasets": {"first": CITE}}
    (joined / "run.json").write_text(run.model_dump_json(), encoding="utf-8")
    report.write(Results(joined), {}, joined)
    return Results(joined)
