"""Tags, case, phrases, candidate sets, imported folds, and spaces on equal terms."""

import numpy as np
import pandas as pd
import pytest

import reference
import toy as toys
from derivbench import InputError, evaluate

RUN = {"methods": "avgadd", "scalings": "ls3"}


def ranks(vectors, pairs, **options):
    return evaluate(vectors, pairs, **RUN, **options).predictions["rank"].tolist()


def respelled(pairs, change):
    return pairs.assign(base=pairs["base"].map(change), derived=pairs["derived"].map(change))


@pytest.mark.parametrize(
    ("in_space", "in_pairs", "advice", "cure"),
    [
        (str, str.capitalize, "lower-cased", {"space": {"lowercase": True}}),
        ("{}_NOUN".format, str, "space's tokens are tagged", {"space": {"tagged": True}}),
        (str, "{}_N".format, "pairs' words are tagged", {"dataset": {"tagged": True}}),
        (
            "{}_NN".format,
            "{}_Nf".format,
            "tagged",
            {"space": {"tagged": True}, "dataset": {"tagged": True}},
        ),
        ("{}_up".format, "{} up".format, "joins phrases", {"space": {"joiner": "_"}}),
    ],
)
def test_low_coverage_names_the_setting_that_cures_it(toy, in_space, in_pairs, advice, cure):
    toy.pairs["fold"] = [n % 3 for n in range(30)] * 2
    folds = {"fold_column": "fold"}
    vectors, pairs = toy.frame.rename(index=in_space), respelled(toy.pairs, in_pairs)
    with pytest.raises(InputError, match=f"{advice}.*100% would have vectors"):
        ranks(vectors, pairs, dataset=folds)
    cured = ranks(vectors, pairs, space=cure.get("space"), dataset=folds | cure.get("dataset", {}))
    assert sorted(cured) == sorted(ranks(toy.frame, toy.pairs, dataset=folds))


def test_a_curable_half_is_not_scored_silently(toy):
    toy.pairs.loc[:29, "derived"] = toy.pairs["derived"][:30].str.capitalize()
    with pytest.raises(InputError, match="lower-cased"):
        ranks(toy.frame, toy.pairs)
    assert len(ranks(toy.frame, toy.pairs, dataset={"min_coverage": 0.4})) == 30


def test_another_language_is_suspected(toy):
    with pytest.raises(InputError, match="another language"):
        ranks(toy.frame, respelled(toy.pairs, "x{}".format))


def test_case_is_meaningful(toy):
    toy.words[toy.words.index("other0")] = "Anbäse0"
    found = evaluate(toy.frame, toy.pairs, **RUN).predictions
    assert found["rank"].tolist() == reference.ranks(found, toy.row_of, toy.vectors)


@pytest.mark.parametrize("kind", ["first", "words", "pos"])
def test_mu_and_ranks_are_taken_within_the_candidates(toy, tmp_path, kind):
    rows, row_of = reference.unit(toy.vectors), toy.row_of
    groups = np.where(np.arange(len(rows)) < 170, 0, -1)
    (tmp_path / "list").write_text("\n".join(toy.words[:170]))
    settings = {"candidates": {kind: {"first": 170, "words": tmp_path / "list", "pos": True}[kind]}}
    frame = toy.frame
    if kind == "pos":
        groups = np.array([word.endswith(("ly", "1", "2")) for word in toy.words], int)
        frame.index = [
            f"{word}_{'NV'[group]}" for word, group in zip(toy.words, groups, strict=True)
        ]
        settings["tagged"] = True
    results = evaluate(frame, toy.pairs, "baseline", "ls3", space=settings)
    for pair in results.predictions.itertuples():
        own = np.flatnonzero(groups == groups[row_of[pair.derived]])
        keys = np.full(len(rows), np.inf)
        keys[own] = reference.scaler("ls3", rows[own])(rows[row_of[pair.base]])
        assert pair.rank == reference.rank(keys, row_of[pair.base], [row_of[pair.derived]])
        assert pair.candidates == np.sum(own != row_of[pair.base])
    outside = sum(groups[row_of[word]] < 0 for word in toy.pairs["derived"])
    assert results.dropped["reason"].tolist() == ["derived word is not a candidate"] * outside


def test_equal_terms_are_like_cutting_the_files_by_hand(toy):
    other = toys.make(seed=1)
    first, second = toy.frame.drop(["other1", "bäse3"]), other.frame.drop(["other2", "anbäse4"])
    shared = sorted(set(first.index) & set(second.index))
    results = evaluate({"a": first, "b": second}, toy.pairs, **RUN)
    for name, frame in {"a": first, "b": second}.items():
        alone = evaluate(frame.loc[shared], toy.pairs, **RUN).predictions
        together = results.predictions.query(f"space == {name!r}").reset_index(drop=True)
        pd.testing.assert_frame_equal(together.drop(columns="space"), alone.drop(columns="space"))
    assert len(results.significance.query("space == 'a' and other_space == 'b'")) == 1
    apart = evaluate({"a": first, "b": second}, toy.pairs, **RUN, equal_terms=False)
    assert apart.scores["pairs"].tolist() == [58, 59]
    assert apart.significance.empty


def test_exported_folds_are_read_back(toy, tmp_path):
    first = ranks(toy.frame, toy.pairs, seed=7, out=tmp_path)
    exported = tmp_path / "folds/pairs/vectors.parquet"
    assert ranks(toy.frame, exported, dataset={"fold_column": "fold"}) == first
    assert ranks(toy.frame, exported) != first


def test_a_train_and_test_split_with_ratings_and_a_breakdown(toy):
    pairs = toy.pairs.assign(
        Type=["train", "train", "Test"] * 20, rank=list("xy") * 30, score=range(60)
    )
    settings = {"fold_column": "type", "breakdown": ["rank"], "rating": "score"}
    results = evaluate(toy.frame, pairs, **RUN, dataset=settings)
    found, rows = results.predictions, reference.unit(toy.vectors)
    assert set(found["derived"]) == set(pairs.query("Type == 'Test'")["derived"])
    hits = (found["rank"] <= 5).groupby(found["input_rank"]).mean()
    assert results.breakdown.set_index("value")["recall@5"].to_dict() == pytest.approx(
        hits.to_dict()
    )
    for pair in found.itertuples():
        train = pairs[(pairs["Type"] == "train") & (pairs["pattern"] == pair.pattern)]
        bases, derived = (rows[train[column].map(toy.row_of)] for column in ("base", "derived"))
        query = reference.prediction("avgadd", rows[toy.row_of[pair.base]], bases, derived)
        assert pair.cosine == pytest.approx(query @ rows[toy.row_of[pair.derived]])
    rho = np.corrcoef(found["cosine"].rank(), found["score"].astype(int).rank())[0, 1]
    assert results.ratings["spearman"].tolist() == pytest.approx([rho])
