"""Each step beside its best peer, on the same threads, with the answers compared.

python benchmarks/peers.py [neighbors ranks study text binary counting word2vec float32]
"""

import json
import os
import shutil
import sys
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from gensim.models import KeyedVectors, Word2Vec

import derivbench
import harness
import plain
from derivbench.config.project import STUDY
from derivbench.config.spaces import SpaceSpec, VectorSettings
from derivbench.corpora import reading as corpora
from derivbench.evaluation import training
from derivbench.methods.contract import Vectors
from derivbench.methods.registry import Registry
from derivbench.search import scalings, shards
from derivbench.search._kernel import screen
from derivbench.search.ranks import Index
from derivbench.spaces.readers import binary as binary_format
from derivbench.spaces.reading import store_file
from derivbench.spaces.training.counting import count
from harness import THREADS, WORK, default_space, timed

GERMAN, ENGLISH = "de_core_news_lg", "en_core_web_lg"
SAMPLE = 20_000


def table_of(space):
    return shards.read_table(min((WORK / "neighbors" / space).glob("k*.npy")), 15)


def all_neighbors(unit):
    """Faiss's seconds, marked if they are extrapolated, and its cosines."""
    asked = len(unit) if len(unit) <= 100_000 else SAMPLE
    seconds, (cosines, _) = timed(plain.top, unit[:asked], unit, 16, repeats=2)
    return seconds * len(unit) / asked, " (extrapolated)" * (asked < len(unit)), cosines[:, 1:]


def neighbors(folder, sizes=(100_000, None)):
    whole = default_space(GERMAN).geometry.unit
    derivbench.nearest_neighbors(whole[:9000], 15)
    for unit in (np.array(whole[:size]) for size in sizes):
        ours, found = timed(derivbench.nearest_neighbors, unit, 15, repeats=2)
        theirs, mark, cosines = all_neighbors(unit)
        np.testing.assert_allclose(found.cosines[: len(cosines)], cosines, atol=2e-6)
        yield (
            f"Exact neighbors, {len(unit):,} rows",
            f"faiss{mark}",
            theirs,
            ours,
            len(unit) ** 2 * 150,
        )


def ranks(folder):
    for name, datasets in {
        GERMAN: ["pv-open", "kisselew-open"],
        ENGLISH: ["lazaridou-open"],
    }.items():
        geometry, parts = default_space(name).geometry, []
        for dataset in datasets:
            items = training.items_of(pq.read_table(WORK / f"pairs/{dataset}/{name}.parquet"))
            folds = training.train(
                Vectors(geometry, None), items, [Registry()[m] for m in STUDY], 0, 1
            )
            parts += [
                (t.scoring.queries, items.base[t.items], items.answers[t.items])
                for f in folds
                for t in f
            ]
        asked = [np.concatenate(column) for column in zip(*parts, strict=True)]
        forms = [scalings.Scalings()[s].on(geometry, table_of(name)) for s in ("none", "ls15")]
        unit = np.array(geometry.unit)
        Index(unit, np.arange(999), forms, 1).search(*(a[:99] for a in asked), 10)
        theirs, (cosines, rows) = timed(plain.top, asked[0], unit, 11, repeats=2)
        others = plain.without(asked[1], cosines, rows)
        for label, chosen in {"unscaled": forms[:1], "with and without scaling": forms}.items():
            ours, found = timed(_search, unit, chosen, asked, repeats=2)
            np.testing.assert_allclose(1 - found.keys[0], others, atol=2e-6)
            title = f"Exact ranks of {len(others):,} queries, {name[:2]}, {label}"
            yield title, "faiss top 10", theirs, ours, len(others) * unit.size


def _search(unit, forms, asked):
    return Index(unit, np.arange(len(unit)), forms, THREADS).search(*asked, 10)


def float32(folder):
    """What a CPU without int8 dot products does."""
    with patch.object(screen, "int8_works", return_value=False):
        steps = [*neighbors(folder, [100_000]), *list(ranks(folder))[1::2]]
    return [(f"{title}, without int8", *rest, None) for title, *rest, _ in steps]


def study(folder):
    run = {"datasets": ["pv-open", "kisselew-open"], "methods": STUDY}
    (folder / "config.yaml").write_text(json.dumps({"run": run}))
    harness.derivbench(folder, "run", f"work/spaces/{GERMAN}")
    ours, _ = harness.derivbench(folder, "run", "tables")
    scores = pd.read_csv(folder / "results/tables/scores.tsv", sep="\t")
    unit, mu = (
        np.array(default_space(GERMAN).geometry.unit),
        scalings.mean_distance(table_of(GERMAN)),
    )
    theirs, mark, cosines = all_neighbors(unit)  # the rest of μ is then taken from our table
    np.testing.assert_allclose((1 - cosines).mean(axis=1), mu[: len(cosines)], atol=2e-6)
    for dataset in run["datasets"]:
        pairs = pd.read_parquet(folder / f"work/pairs/{dataset}/{GERMAN}.parquet")
        seconds, expected = timed(plain.study, unit, mu, pairs)
        own = scores[scores["dataset"] == dataset].set_index(["method", "scaling"])["recall@5"]
        np.testing.assert_allclose(own[list(expected)], list(expected.values()), atol=1e-3)
        theirs += seconds
    work = (len(unit) / 2 + scores["pairs"].sum() / 2) * unit.size
    yield (
        "The study's ten configurations, both German datasets",
        f"NumPy and faiss{mark}",
        theirs,
        ours,
        work,
    )


def _reading(folder, write, is_binary):
    geometry = default_space(GERMAN).geometry
    words = [f"wört{row}" for row in range(len(geometry.unit))]
    write(folder / "small", words[:9], geometry.unit[:9])
    write(folder / "file", words, geometry.unit * geometry.lengths[:, None].astype("f"))
    os.sync()
    store_file(folder / "small", folder / "warm", VectorSettings(), THREADS)
    ours = np.inf
    for _ in range(5):
        shutil.rmtree(folder / "space", ignore_errors=True)
        seconds, space = timed(
            store_file, folder / "file", folder / "space", VectorSettings(), THREADS
        )
        ours = min(ours, seconds)
    os.sync()
    load, repeats = KeyedVectors.load_word2vec_format, 5 if is_binary else 1
    theirs, vectors = timed(load, folder / "file", binary=is_binary, repeats=repeats)
    assert space.words.to_pylist() == vectors.index_to_key
    np.testing.assert_allclose(
        space.geometry.unit[::50], vectors.get_normed_vectors()[::50], atol=2e-7
    )
    kind = "binary" if is_binary else "text"
    yield f"VectorSettings {kind} vectors, {len(words):,} rows", "gensim", theirs, ours, None


def text(folder):
    return _reading(folder, harness.write_text, False)


def binary(folder):
    return _reading(folder, binary_format.write, True)


def counting(folder):
    spec = SpaceSpec(language="xx", corpus="corpus", model="ppmi-svd", tokenize=False)
    count(lambda: ["a b " * 9], spec, THREADS)
    for tokens, repeats in (10**7, 3), (10**8, 2):
        harness.write_corpus(path := folder / "corpus", tokens)
        blocks = partial(corpora.blocks, path, spec)
        ours, (_, counts) = timed(count, blocks, spec, THREADS, repeats=repeats)
        theirs, expected = timed(plain.cooccurrences, path, repeats=repeats)
        assert (counts - expected).count_nonzero() == 0
        yield f"`ppmi-svd` counting, {tokens // 10**6} million tokens", "SciPy", theirs, ours, None


def word2vec(folder):
    harness.write_corpus(folder / "corpus.txt", 5_000_000)
    config = {
        "spaces": {"own": {"language": "en", "corpus": "corpus.txt"}},
        "run": {"spaces": ["own"]},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    ours, _ = harness.derivbench(folder, "run", "results/vectors/own.bin")

    def direct():
        model = Word2Vec(
            corpus_file=str(folder / "corpus.txt"),
            vector_size=300,
            sg=1,
            sample=1e-4,
            workers=THREADS,
        )
        model.wv.save_word2vec_format(folder / "direct.bin", binary=True)
        return model.wv

    theirs, expected = timed(direct)
    trained = KeyedVectors.load_word2vec_format(folder / "results/vectors/own.bin", binary=True)
    assert trained.index_to_key == expected.index_to_key  # with threads, the values never repeat
    yield (
        "word2vec through the workflow, 5 million tokens",
        "gensim, `corpus_file`",
        theirs,
        ours,
        None,
    )


def main():
    harness.with_best_blas()
    every = neighbors, ranks, study, text, binary, counting, word2vec, float32
    steps = {step.__name__: step for step in every}
    rate, batch = harness.int8_rate(), plain.tune_faiss(default_space(GERMAN).geometry.unit)
    print(f"{THREADS} threads; int8 {2e-9 * rate:.0f} GOP/s")
    print(f"float32 {2e-9 * harness.float_rate():.0f} GFLOP/s")
    print(f"faiss with {batch} queries a call and kernel {os.environ.get('OPENBLAS_CORETYPE')}")
    harness.header("Step", "Peer", "Peer's time", "Ours", "Ratio", "Over the int8 limit")
    for name in sys.argv[1:] or steps:
        with harness.scratch() as folder:
            for title, peer, theirs, ours, work in steps[name](folder):
                limit = f"{ours / (work / rate):.2f}x" if work else ""
                harness.row(
                    title, peer, f"{theirs:.1f} s", f"{ours:.1f} s", f"{theirs / ours:.2f}x", limit
                )


if __name__ == "__main__":
    main()
