import gzip
import hashlib
import re

import pandas as pd
import pyarrow.parquet as pq

import derivbench
from derivbench import bundle

RESOURCES = bundle.ROOT / "resources"


def test_the_files_are_those_that_the_credits_name():
    listed = re.findall(
        r"(?m)^([0-9a-f]{64})  (\S+)$", (RESOURCES / "README.md").read_text("utf-8")
    )
    files = sorted(RESOURCES.glob("de-lemmas.*"))
    assert listed == [(hashlib.sha256(file.read_bytes()).hexdigest(), file.name) for file in files]
    assert 0 < sum(file.stat().st_size for file in files) <= 30_000_000


def test_the_vocabulary_is_by_frequency_and_covers_the_lists():
    words = pq.read_table(RESOURCES / "de-lemmas.parquet", columns=["word"])["word"].to_pylist()
    lines = gzip.decompress((RESOURCES / "de-lemmas.counts.gz").read_bytes()).decode().splitlines()
    assert [line.split("\t")[0] for line in lines] == words
    counts = [int(line.split("\t")[1]) for line in lines]
    assert counts == sorted(counts, reverse=True) and len(words) >= 60_000
    for name, least in ("pv-open", 0.85), ("kisselew-open", 0.6):
        pairs = pd.read_csv(RESOURCES / f"{name}.tsv", sep="\t")
        assert (pairs.base.isin(words) & pairs.derived.isin(words)).mean() >= least


def test_it_opens_by_name_and_knows_meanings():
    space = derivbench.load_space("de-lemmas")
    words = list(space.words)
    tuesday = space.vectors[words.index("Dienstag")]
    nearest = [words[row] for row in (space.vectors @ tuesday).argsort()[-8:]]
    assert {"Mittwoch", "Donnerstag"} <= set(nearest)
