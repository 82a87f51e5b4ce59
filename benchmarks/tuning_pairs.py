"""The pairs on which the settings of de-lemmas were chosen.

    python benchmarks/tuning_pairs.py pairs-all.txt tuning.tsv

They are those of DErivBase that share no word with a default dataset, whatever the case. Of each
of the 30 largest patterns, a seeded 300 are kept, so that a comparison takes seconds.
"""

import sys

import pandas as pd

from derivbench import bundle


def main(derivbase, target):
    editions = [pd.read_csv(file, sep="\t") for file in bundle.ROOT.glob("resources/*-open.tsv")]
    taken = pd.concat(editions)[["base", "derived"]].stack().str.lower()
    pairs = pd.read_csv(derivbase, sep=" ")
    pairs["base"] = pairs.word1.str.rpartition("_")[0]
    pairs["derived"] = pairs.word2.str.rpartition("_")[0]
    shared = pairs.base.str.lower().isin(taken) | pairs.derived.str.lower().isin(taken)
    pairs = pairs[~shared & (pairs.base != pairs.derived)]
    largest = pairs.pattern.value_counts().index[:30]
    shuffled = pairs[pairs.pattern.isin(largest)].sample(frac=1, random_state=0)
    kept = shuffled.groupby("pattern").head(300).sort_index()
    kept[["pattern", "base", "derived"]].to_csv(target, sep="\t", index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
