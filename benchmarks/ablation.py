"""The ranker without each group of its features, on pairs that the default run does not use.

    python benchmarks/ablation.py [SPACE]

The pairs are DErivBase's that share no word with the German default datasets.
"""

import sys

import pandas as pd

import derivbench
from derivbench import bundle
from derivbench.methods import Scoring, method
from derivbench.methods.ranking import features, fitting
from derivbench.methods.ranking.models import Pattern

PATTERNS = """dAA02 dAN02 dAN03 dNA01 dNA02 dNA05 dNA29 dNV05 dNV17 dNV20 dNV22 dVA01 dVN03 dVN07
    dVV02 dVV03 dVV05 dVV13 dVV14 dVV22 dVV26 dVV30 dVV31 dVV33""".split()  # noqa: SIM905
MOST = 120  # pairs of one pattern


def development_pairs(space):
    taken = set()
    for name in ("pv-open", "kisselew-open"):
        listed = pd.read_csv(bundle.ROOT / f"resources/{name}.tsv", sep="\t")
        taken.update(listed[["base", "derived"]].stack().str.lower())
    covered = derivbench.evaluate(space, "derivbase", "baseline", "none", letters=[]).predictions
    words = covered[["base", "derived"]].map(lambda word: word.rpartition("_")[0])
    free = ~words.map(str.lower).isin(taken).any(axis=1) & covered["pattern"].isin(PATTERNS)
    pairs = (
        words[free].assign(pattern=covered["pattern"]).sort_values(["pattern", "base", "derived"])
    )
    return pairs.sample(frac=1, random_state=0).groupby("pattern").head(MOST)


def fitted(fold):
    """The variants share the models, the training lists and the described shortlists."""
    return *fitting.fit(fold), {}


def feature_names(fold, group):
    models, _, _ = fold.once(fitted)
    rows = fold.pairs[0][:1]
    lists = features.Lists(Pattern(models, 0), models.predict(0, rows[:, 0]), rows)
    return set(group(lists)) - {"shortlist"}


def scorer(fold, group):
    _, lists, _ = fold.once(fitted)
    without = feature_names(fold, group) if group else ()
    return fitting.Scorer(lists, fold.seed, without)


def variant(name, group=None, rerank=True):
    @method(name, neighbors=15)
    def predict(train, test):
        models, _, described = train.fold.once(fitted)
        predicted = models.predict(train.pattern, test.base_rows)

        def scores(rows):
            key = train.pattern, rows.tobytes()
            if key not in described:
                described[key] = features.describe(Pattern(models, train.pattern), predicted, rows)
            return train.fold.once(scorer, group)(described[key], train.pattern)

        return Scoring(
            predicted.vectors,
            view=models.view,
            rerank=scores if rerank else None,
            depth=fitting.DEPTH,
        )

    return predict


if __name__ == "__main__":
    space = sys.argv[1] if sys.argv[1:] else "de-lemmas"
    methods = ["bestadd5", variant("shortlist", rerank=False), variant("whole")]
    methods += [variant(f"no-{group.__name__}", group) for group in features.GROUPS]
    found = derivbench.evaluate(space, development_pairs(space), methods, "ls15", letters=[])
    scores = found.scores.set_index("method")[["pairs", "recall@5", "mrr"]]
    print(scores.round(4).to_string())
