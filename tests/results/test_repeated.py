"""Learning curves and repeats, against runs that are made one at a time."""

import numpy as np
import pytest

import reference
import toy as toys
from derivbench import InputError, evaluate
from derivbench.methods import method
from derivbench.results.folder import Results

PLAIN = {"scalings": "none", "letters": []}


def test_a_curve_trains_on_nested_parts_of_the_training_folds(toy):
    seen = []

    @method("spy")
    def spy(train, test):
        seen.append((tuple(test.base_rows), train.pattern, train.base_rows, train.derived_rows))
        return test.base + (train.derived - train.base).mean(axis=0)

    results = evaluate(toy.frame, toy.pairs, [spy], folds=3, curves=[8, 2, 500], threads=1, **PLAIN)
    curve = results.learning.set_index("training_pairs")
    assert curve.index.tolist() == curve["mean_training_pairs"].tolist() == [2, 8, 20]
    assert curve["mrr"][20] == results.scores["mrr"].item()
    rows, drawn = reference.unit(toy.vectors), {}
    for size in (2, 8):
        reciprocals = []
        for tested, pattern, bases, derived in (call for call in seen if len(call[2]) == size):
            assert not set(tested) & set(bases)
            assert drawn.get((tested, pattern), set()) < set(bases)
            drawn[tested, pattern] = set(bases)
            for base in tested:
                answer = toy.row_of[("-ly", "an-")[pattern].replace("-", toy.words[base])]
                query = reference.prediction("avgadd", rows[base], rows[bases], rows[derived])
                reciprocals.append(1 / reference.rank(-rows @ query, base, [answer]))
        assert len(reciprocals) == 60
        assert curve["mrr"][size] == pytest.approx(np.mean(reciprocals))


def test_every_default_method_learns_from_a_single_pair(toy):
    methods = ["bestadd5", "scaledadd", "ridge", "ranker"]
    learning = evaluate(toy.frame, toy.pairs, methods, folds=2, curves=[1], letters=[]).learning
    assert learning.query("training_pairs == 1")["method"].unique().tolist() == methods


def test_repeats_are_the_runs_with_those_seeds(toy):
    given = toy.frame, toy.pairs, "bestadd3"
    results = evaluate(*given, seed=4, repeats=3, headline="mrr", **PLAIN)
    alone = [evaluate(*given, seed=seed, **PLAIN).scores["mrr"].item() for seed in (4, 5, 6)]
    assert len(set(alone)) == 3 and results.repeats["seed"].tolist() == [4, 5, 6]
    assert results.repeats["score"].tolist() == pytest.approx(alone)
    spread = results.spread[["runs", "mean", "sd", "min", "max"]].to_numpy().ravel()
    expected = [3, np.mean(alone), np.std(alone, ddof=1), min(alone), max(alone)]
    assert spread == pytest.approx(expected)


def test_imported_folds_have_no_seed_to_vary(toy):
    pairs = toy.pairs.assign(part=np.arange(60) % 30 // 10)
    with pytest.raises(InputError, match="no seed to vary"):
        evaluate(toy.frame, pairs, "avgadd", dataset={"fold_column": "part"}, repeats=2, **PLAIN)


def test_the_workflow_retrains_a_space_on_equal_terms(toy, tmp_path, monkeypatch):
    lines = np.random.default_rng(0).choice([*toy.words, "unshared"], (400, 12))
    (tmp_path / "corpus.txt").write_text("".join(" ".join(line) + "\n" for line in lines))
    mine = {"language": "xx", "corpus": "corpus.txt", "dimensions": 8, "repeatable": True}
    run = {
        "spaces": ["toy", "mine"],
        "methods": ["avgadd"],
        "scalings": ["none"],
        "headline": "mrr",
    }
    settings = {"repeats": {"folds": 1, "training": 2}, "curves": {"sizes": [3]}}
    settings["controls"] = {"letters": []}
    toys.project(tmp_path, spaces={"mine": mine, "next": mine | {"seed": 1}}, run=run, **settings)
    toys.call(tmp_path, "derivbench", "run", "repeats", "curves", "--cores", "2")
    results = Results(tmp_path / "results")
    assert results.learning["training_pairs"].tolist() == [3, 27, 3, 27]
    assert results.repeats[["space", "varied", "seed"]].to_numpy().tolist() == [
        ["mine", "training", 0],
        ["mine", "training", 1],
    ]
    monkeypatch.chdir(tmp_path)
    alone = evaluate(["toy", "next"], "pairs", "avgadd", **PLAIN)
    expected = [results.scores["mrr"][1], alone.scores["mrr"][1]]
    assert results.repeats["score"].tolist() == pytest.approx(expected) and len(set(expected)) == 2
