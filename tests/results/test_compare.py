import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import planted
import toy as toys
from derivbench import InputError, compare, evaluate
from derivbench.cli import main
from planted import dataset, hits


def test_differences_are_paired_and_on_the_shared_pairs(tmp_path):
    """Of the 100 shared pairs, 12 become hits and 2 become misses."""
    first = planted.results(tmp_path / "a", {"d": dataset({"avgadd none": hits(40, 100)})})
    ranks = {"avgadd none": np.r_[hits(50, 100, start=2), hits(20, 20)], "ridge none": hits(1, 120)}
    second = planted.results(tmp_path / "b", {"d": dataset(ranks)})
    found = compare(first.folder, second.folder)
    (row,) = found.table.to_dict("records")
    assert (row["pairs"], row["score"], row["other_score"]) == (100, 0.4, 0.5)
    assert row["p"] == pytest.approx(binomtest(12, 14).pvalue) and row["significant"]
    margin = 1.96 * np.std([1] * 12 + [-1] * 2 + [0] * 86) / 10
    ends = [row["difference_low"], row["difference"], row["difference_high"]]
    assert ends == pytest.approx([0.1 - margin, 0.1, 0.1 + margin], abs=0.011)
    assert "+10.0*" in repr(found)
    assert "0 of the first run and 20 of the second" in found.changes[0]
    assert "candidates differ (199 → 239)" in found.changes[1]
    assert found.changes[2:] == ["Only in the second run: d in s, with ridge (none)."]


def test_a_family_of_either_run_is_swapped_whole(tmp_path):
    pairs = np.arange(12)
    runs = [
        planted.results(tmp_path / name, {"d": dataset({"avgadd none": ranks}, "x-", families)})
        for name, ranks, families in (
            ("a", hits(0, 12), pairs // 2),
            ("b", hits(12, 12), pairs // 3),
        )
    ]
    assert compare(*runs).table["p"].tolist() == [0.5]  # two families of six


def test_renamed_vectors_and_other_settings(toy, tmp_path, capsys):
    noisy = toy.frame + np.random.default_rng(0).standard_normal(toy.vectors.shape)
    first = evaluate({"old": noisy}, toy.pairs, "avgadd", "none", out=tmp_path / "a", report=False)
    second = evaluate({"new": toy.frame}, toy.pairs, "avgadd", "none", seed=1)
    found = compare(first, second, "mrr")
    gain = second.scores["mrr"].item() - first.scores["mrr"].item()
    assert found.table["difference"].item() == pytest.approx(gain)
    for change in ("old → new: the vectors differ", "the folds differ", "run.seed: 0 → 1"):
        assert change in repr(found)

    arguments = ["compare", str(first.folder), str(first.folder), "--out", str(tmp_path / "c.tsv")]
    assert main(arguments) == 0 and "Nothing else" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "c.tsv", sep="\t")[["difference", "p"]].sum().tolist() == [0, 1]
    assert main(arguments) == 2 and "exists already" in capsys.readouterr().err


def test_a_folder_in_format_1_and_what_cannot_be_compared(tmp_path):
    stored = toys.REPOSITORY / "tests/stored/1/results"
    assert compare(stored, stored).table["pairs"].tolist() == [20, 20]
    other = planted.results(tmp_path, {"d": dataset({"avgadd none": hits(4, 10)})})
    with pytest.raises(InputError, match="no scored pair in common"):
        compare(stored, other)
    with pytest.raises(InputError, match="is no metric"):
        compare(stored, stored, "recall@0")
    with pytest.raises(InputError, match="holds no results"):
        compare(stored, tmp_path)
