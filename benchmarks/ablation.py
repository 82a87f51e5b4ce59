"""The ranker without each group of its features, on data that the default run does not use.

Run config/examples/swedish.yaml and derivbase.yaml first; this reads their spaces and pairs.
"""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import harness
from derivbench import bundle
from derivbench.config.datasets import FoldSettings, PairSettings
from derivbench.datasets.filtering import prepare
from derivbench.datasets.reading import KEY
from derivbench.datasets.weights import headline_weights
from derivbench.evaluation import records, training
from derivbench.methods.contract import Method, Vectors
from derivbench.methods.ranker import ranker
from derivbench.methods.registry import Registry
from derivbench.search import scalings, shards
from derivbench.search.searcher import Searcher
from harness import THREADS, WORK

GROUPS = [
    "whitened",
    "error metric",
    "reverse map",
    "linear classifiers",
    "kernel classifier",
    "lengths",
]
MOST = 150  # pairs of one DErivBase pattern


def derivbase(space):
    """The pairs that share no word with the German default datasets."""
    taken = {
        word
        for name in ("pv-open", "kisselew-open")
        for word in pd.read_csv(bundle.ROOT / f"resources/{name}.tsv", sep="\t").to_numpy().ravel()
    }
    pairs = pd.read_parquet(WORK / "pairs/derivbase/de_core_news_lg.parquet")
    lemmas = pairs[["base", "derived"]].map(lambda word: word.rpartition("_")[0])
    free = pairs.loc[pairs["dropped"].isna() & ~lemmas.isin(taken).any(axis=1), KEY]
    chosen = free.sample(frac=1, random_state=0).groupby("pattern").head(MOST)
    return pa.Table.from_pandas(
        prepare(chosen, space, PairSettings(tagged=True), FoldSettings(), "derivbase")
    )


def recall(name, space, pairs):
    methods = [Registry()[own] for own in ("bestadd5", "ridge")]
    variants = {
        "ranker's map alone": lambda train, test: ranker(train, test).queries,
        "ranker": ranker,
    }
    variants |= {f"without {group}": partial(ranker, without=(group,)) for group in GROUPS}
    variants["without both classifiers"] = partial(ranker, without=tuple(GROUPS[3:5]))
    methods += [Method(label, predict, "", "") for label, predict in variants.items()]
    table, items = (
        shards.read_table(min((WORK / "neighbors" / name).glob("k*.npy"))),
        training.items_of(pairs),
    )
    folds = training.train(Vectors(space.geometry, table), items, methods, 0, THREADS)
    searcher = Searcher(space.geometry, table, [scalings.Scalings()["ls15"]], THREADS)
    ranks = pa.concat_tables(records.ranked(space, searcher, pairs, items, folds, {})).to_pandas()
    weights = pd.Series(headline_weights(items.pattern), items.pair)
    hits = (ranks["rank"] <= 5) * np.asarray(weights[ranks["pair"]])
    return (
        hits.groupby(ranks["method"], sort=False)
        .sum()
        .rename(f"{name[:2]}, {len(items.pair):,} pairs")
    )


if __name__ == "__main__":
    swedish, german = map(harness.default_space, ("sv_core_news_lg", "de_core_news_lg"))
    listed = pq.read_table(WORK / "pairs/morphynet-sv/sv_core_news_lg.parquet")
    both = pd.concat(
        [
            recall("sv_core_news_lg", swedish, listed),
            recall("de_core_news_lg", german, derivbase(german)),
        ],
        axis=1,
    )
    harness.header("With ls15", *both.columns)
    for label, scores in both.iterrows():
        harness.row(label, *(f"{100 * score:.1f}" for score in scores))
