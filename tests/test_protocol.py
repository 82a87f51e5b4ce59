"""The protocol, end to end through `derivbench.evaluate`."""

import hashlib
import math

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from hypothesis import given, settings
from hypothesis import strategies as st

import derivbench
import reference
import toy as toys
from derivbench.compute import cpus
from derivbench.datasets import folds
from derivbench.evaluation import retrieval
from derivbench.methods import method

STUDY = ["baseline", "avgadd", "bestadd1", "bestadd3", "bestadd50"]


def assert_reference_ranks(results, toy, row_of=None):
    found = results.predictions
    assert found["rank"].tolist() == reference.ranks(found, row_of or toy.row_of, toy.vectors)


@settings(max_examples=8)
@given(st.integers(0, 999), st.integers(2, 40), st.booleans())
def test_every_rank_matches_the_reference(seed, dimensions, duplicates):
    toy = toys.make(seed, bases=12, others=60, dimensions=dimensions)
    if duplicates:
        toy.vectors[::3] = toy.vectors[1::3]
    assert_reference_ranks(derivbench.evaluate(toy.frame, toy.pairs, STUDY, "none,ls15,ls2"), toy)


@pytest.mark.parametrize("scaling", ["classic7", "csls10", "dsl5", "mp", "isf", "ls40"])
def test_each_scaling_follows_its_formula(toy, scaling):
    assert_reference_ranks(
        derivbench.evaluate(toy.frame, toy.pairs, "avgadd,bestadd3", [scaling]), toy
    )


def test_fewer_rows_and_training_pairs_than_k():
    toy = toys.make(bases=3, others=1, patterns=["an-"])
    assert_reference_ranks(derivbench.evaluate(toy.frame, toy.pairs, STUDY, folds=3), toy)


def test_identical_vectors_score_zero(toy):
    toy.vectors[:] = toy.vectors[0]
    results = derivbench.evaluate(toy.frame, toy.pairs)
    assert (results.predictions["rank"] == len(toy.words) - 1).all()
    assert (results.scores["recall@10"] == 0).all()


def test_shared_rows_are_one_candidate(toy):
    vectors = KeyedVectors(16)
    vectors.add_vectors(toy.words, toy.vectors)
    vectors.key_to_index |= {word.upper(): row for word, row in toy.row_of.items()}
    toy.pairs.loc[0, "derived"] = toy.pairs.loc[0, "derived"].upper()
    toy.pairs.loc[len(toy.pairs)] = ["an-", "bäse1", "BÄSE1"]
    results = derivbench.evaluate(vectors, toy.pairs)
    assert_reference_ranks(results, toy, vectors.key_to_index)
    assert results.dropped["reason"].tolist() == ["both words share a row"]
    assert set(results.scores["candidates"]) == {len(toy.words) - 1}


def test_the_best_of_several_answers_counts(toy):
    toy.pairs["derived"] += [f"/other{n}" for n in range(len(toy.pairs))]
    assert_reference_ranks(derivbench.evaluate(toy.frame, toy.pairs), toy)


def test_dropped_pairs_have_their_reasons(toy):
    extra = [
        ("an-", "absent", "other1", "base has no vector"),
        ("an-", "bäse0", "anbäse0", "repeats another pair"),
        ("an-", "other1", "absent", "derived word has no vector"),
        ("rare-", "other2", "other3", "pattern too small for the folds"),
    ]
    pairs = pd.concat(
        [toy.pairs, pd.DataFrame([row[:3] for row in extra], columns=toy.pairs.columns)]
    )
    results = derivbench.evaluate(toy.frame, pairs, "baseline")
    assert list(results.dropped.iloc[:, 2:].itertuples(index=False, name=None)) == extra
    assert results.scores["coverage"].tolist() == pytest.approx([60 / 64] * 2)


def test_scores_are_means_over_patterns():
    toy = toys.make(bases=60)
    results = derivbench.evaluate(toy.frame, toy.pairs[:75], "avgadd", "none")
    ranks, row = results.predictions["rank"], results.scores.iloc[0]
    patterns = results.predictions["pattern"]
    for name, values in {
        "mrr": 1 / ranks,
        **{f"recall@{k}": ranks <= k for k in (1, 5, 10)},
    }.items():
        assert row[name] == pytest.approx(values.groupby(patterns).mean().mean())
        assert row[f"micro_{name}"] == pytest.approx(values.mean())
        assert row[f"{name}_low"] < row[name] < row[f"{name}_high"]
    assert row["median_rank"] == ranks.groupby(patterns).median().mean()
    assert row["micro_median_rank"] == ranks.median()
    assert row["recall@5_large"] == pytest.approx((ranks[patterns == "an-"] <= 5).mean())


def test_no_test_word_reaches_its_training_fold(toy):
    chains = [("-ly", f"anbäse{n}", f"other{n}") for n in range(12)]
    pairs = pd.concat([toy.pairs, pd.DataFrame(chains, columns=toy.pairs.columns)])
    seen = []

    @method("spy")
    def spy(train, test):
        seen.append(
            (set(test.base_rows.tolist()), set(np.concatenate(train.fold.pairs).ravel().tolist()))
        )
        assert not hasattr(test, "derived")
        return test.base

    derivbench.evaluate(toy.frame, pairs, [spy], "none")
    assert len(seen) == 20
    for tested, trained in seen:
        own = pairs[pairs["base"].map(toy.row_of).isin(tested)]
        assert trained and trained.isdisjoint(map(toy.row_of.get, [*own["base"], *own["derived"]]))


def test_results_ignore_row_order_passes_and_threads(toy, tmp_path, monkeypatch):
    monkeypatch.setattr(cpus, "available", lambda: 8)
    run = {"methods": "bestadd3,ridge,3cosmul", "cache": False}
    derivbench.evaluate(toy.frame, toy.pairs, **run, out=tmp_path / "a", threads=1)
    monkeypatch.setattr(retrieval, "PASS_BYTES", 5000)
    derivbench.evaluate(toy.frame, toy.pairs[::-1], **run, out=tmp_path / "b", threads=5)
    pd.testing.assert_frame_equal(*(toys.predictions(tmp_path / n) for n in "ab"), check_exact=True)
    assert (tmp_path / "a/tables/scores.tsv").read_text() == (
        tmp_path / "b/tables/scores.tsv"
    ).read_text()


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60)), min_size=1, max_size=50))
def test_families_are_connected_components(links):
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(links)), np.array(links).T), (61, 61))
    component = csgraph.connected_components(graph, directed=False)[1][[a for a, _ in links]]
    assert folds.families(links).tolist() == pd.factorize(component)[0].tolist()


@given(st.lists(st.integers(10, 90), min_size=1, max_size=5), st.integers(0, 99))
def test_folds_are_balanced_within_each_pattern(sizes, seed):
    patterns = np.repeat(list("abcde")[: len(sizes)], sizes)
    bases = [f"w{n}" for n in range(len(patterns))]
    fold = folds.assign(patterns.tolist(), bases, np.arange(len(bases)), 10, seed)
    for pattern in set(patterns):
        assert np.ptp(np.bincount(fold[patterns == pattern], minlength=10)) <= 1
    assert (
        fold != folds.assign(patterns.tolist(), bases, np.arange(len(bases)), 10, seed + 1)
    ).any()


def test_folds_do_not_depend_on_how_python_rounds_a_sum(monkeypatch):
    """From 3.12 on, `sum` is about as exact as `fsum`. Only families of many patterns show it."""
    random = np.random.default_rng(0)
    patterns = np.repeat(list("abcdefgh"), 300).tolist()
    given = patterns, [f"w{n}" for n in range(2400)], random.integers(600, size=2400), 10, 0
    fold = folds.assign(*given)
    assert hashlib.sha256(fold.astype("i1")).hexdigest()[:8] == "e0a56381"  # as released, on 3.11
    monkeypatch.setattr(folds, "sum", math.fsum, raising=False)
    np.testing.assert_array_equal(folds.assign(*given), fold)


def test_an_edited_file_is_not_served_from_the_cache(toy, tmp_path):
    vectors, pairs = toy.write(tmp_path)
    derivbench.evaluate(vectors, pairs)
    toy.vectors = toy.vectors[::-1]
    toy.write(tmp_path)
    assert_reference_ranks(derivbench.evaluate(vectors, pairs), toy)
