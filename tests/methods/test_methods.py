"""The contract that every method must keep, and each one's formula."""

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, RidgeCV

import reference
import toy as toys
from derivbench import InputError, evaluate
from derivbench.methods import Scoring, method, regression
from derivbench.methods.registry import Registry

EVERY = [name.replace("<k>", "3") for name in Registry().methods]
FIXED = {"dataset": {"fold_column": "split"}, "scalings": "none"}


def with_folds(toy, count=2):
    toy.pairs["split"] = toy.pairs["base"].str.removeprefix("bäse").astype(int) % count
    return toy


def run(toy, methods, **options):
    found = evaluate(toy.frame, toy.pairs, methods, **FIXED | options).predictions
    return found.sort_values(["method", "scaling", "pattern", "base"], ignore_index=True)


@pytest.fixture(scope="module")
def usual():
    return run(with_folds(toys.make()), EVERY, threads=2)


@pytest.mark.parametrize("name", EVERY)
def test_every_pair_gets_a_rank_that_fits_its_neighbors(usual, name):
    found = usual[usual["method"] == name]
    assert len(found) == 60 and found["rank"].between(1, 239).all()
    for pair in found.itertuples():
        assert pair.base not in pair.neighbors and len(set(pair.neighbors)) == 10
        assert (
            list(pair.neighbors[pair.rank - 1 : pair.rank])
            == [pair.derived][: 11 - min(pair.rank, 11)]
        )
    assert Registry()[name].summary


def test_renaming_every_word_changes_no_rank(usual):
    toy = with_folds(toys.make())
    new = dict(
        zip(toy.words, (f"w{n}" for n in np.random.default_rng(0).permutation(240)), strict=True)
    )
    toy.words = list(new.values())
    toy.pairs[["base", "derived"]] = toy.pairs[["base", "derived"]].map(new.get)
    renamed = run(toy, EVERY, threads=1).set_index(["method", "derived"])["rank"]
    assert [renamed[p.method, new[p.derived]] for p in usual.itertuples()] == usual["rank"].tolist()


def test_a_test_answer_changes_no_prediction_in_its_fold(usual):
    toy = with_folds(toys.make())
    toy.pairs.loc[0, "derived"] = "other7"
    changed = run(toy, EVERY)
    same = changed["neighbors"].map(tuple) == usual["neighbors"].map(tuple)
    assert same[changed["fold"] == 0].all() and not same[changed["fold"] == 1].all()


def test_rows_that_are_neither_candidates_nor_pair_words_do_not_matter(tmp_path):
    toy, random = with_folds(toys.make()), np.random.default_rng(2)
    (tmp_path / "candidates").write_text("\n".join(toy.words))
    counts = {word: random.integers(5, 1000) for word in toy.words}

    def ranked():
        listed = "".join(f"{word}\t{counts.get(word, 10**6)}\n" for word in toy.words)
        (tmp_path / "counts").write_text(listed)
        space = {"candidates": {"words": tmp_path / "candidates"}, "counts": tmp_path / "counts"}
        return run(toy, EVERY, scalings="none,ls15", space=space)

    before = ranked()
    places = np.sort(random.integers(len(toy.words), size=700))
    toy.vectors = np.insert(toy.vectors, places, 9 * (random.standard_normal((700, 16)) + 2), 0)
    toy.words = np.insert(np.array(toy.words, object), places, [f"x{n}" for n in range(700)])
    after = ranked()
    differing = before["neighbors"].map(tuple) != after["neighbors"].map(tuple)
    differing |= before["rank"] != after["rank"]
    assert set(before["method"][differing]) == set()


def test_random_pairs_are_at_chance():
    toy = with_folds(toys.make(bases=150, others=50, patterns=["an-"]), 3)
    toy.vectors = np.random.default_rng(1).standard_normal(toy.vectors.shape)
    found = run(toy, EVERY).groupby("method")["rank"]
    assert found.mean().between(175 - 30, 175 + 30).all(), found.mean()  # 3.6 standard errors
    assert found.agg(lambda ranks: (ranks <= 5).sum()).max() <= 8  # 2.1 expected


def test_identical_vectors_score_zero_with_every_method():
    toy = with_folds(toys.make(bases=6, others=10))
    toy.vectors[:] = toy.vectors[0]
    assert (run(toy, EVERY)["rank"] == 27).all()


def test_one_training_pair_is_enough():
    toy = with_folds(toys.make(bases=2, others=3, patterns=["an-"]))
    assert run(toy, EVERY, scalings="none,ls15,mp,isf")["rank"].between(1, 6).all()


def test_the_ranker_learns_what_derived_words_look_like():
    """Each base has close inflected forms, which only their length tells from the answer."""
    toy, random = (
        with_folds(toys.make(bases=80, noise=0.3, patterns=["an-"]), 4),
        np.random.default_rng(0),
    )
    answers = toy.vectors[toy.pairs["derived"].map(toy.row_of)]
    forms = 3 * (np.repeat(answers, 12, axis=0) + 0.05 * random.standard_normal((960, 16)))
    toy.words, toy.vectors = (
        toy.words + [f"form{n}" for n in range(960)],
        np.vstack([toy.vectors, forms]),
    )
    recall = run(toy, "bestadd5,ranker").groupby("method")["rank"].agg(lambda r: (r <= 5).mean())
    assert recall["bestadd5"] < 0.6 and recall["ranker"] > 0.95


def test_scaledadd_steps_past_the_neighbors_of_the_base():
    """Each base has forms that lie nearer to it plus the offset than its noisy answer does."""
    toy, random = with_folds(toys.make(bases=60, patterns=["an-"]), 3), np.random.default_rng(0)
    bases, answers = (toy.pairs[column].map(toy.row_of) for column in ("base", "derived"))
    toy.vectors[answers] = toy.vectors[bases] + 0.5 + 0.35 * random.standard_normal((60, 16))
    forms = np.repeat(toy.vectors[bases], 12, axis=0) + 0.1 * random.standard_normal((720, 16))
    toy.words += [f"form{n}" for n in range(720)]
    toy.vectors = np.vstack([toy.vectors, forms + 0.25])
    found = run(toy, "avgadd,scaledadd", scalings="none,ls15")
    recall = (found["rank"] <= 5).groupby([found["scaling"], found["method"]]).mean()
    assert recall["none", "scaledadd"] > recall["none", "avgadd"] + 0.1
    assert recall["ls15", "scaledadd"] >= recall["ls15", "avgadd"]


def test_other_queries_serve_the_scaled_distances():
    @method("both")
    def both(train, test):
        return Scoring(test.base, when_scaled=test.base + (train.derived - train.base).mean(axis=0))

    found = run(with_folds(toys.make()), [both, "baseline", "avgadd"], scalings="none,ls15,isf")
    outcomes = found.groupby(["method", "scaling"])[["rank", "cosine"]].agg(list).apply(list, 1)
    assert outcomes["both", "none"] == outcomes["baseline", "none"]
    assert outcomes["both", "ls15"] == outcomes["avgadd", "ls15"]
    assert outcomes["both", "isf"] == outcomes["avgadd", "isf"]


def each_pair(found, toy):
    rows = reference.unit(toy.vectors)
    for pair in found.itertuples():
        train = toy.pairs[
            (toy.pairs["pattern"] == pair.pattern) & (toy.pairs["split"] != pair.fold)
        ]
        train = train.iloc[np.argsort(train["base"].map(toy.row_of))]
        bases, derived = (rows[train[column].map(toy.row_of)] for column in ("base", "derived"))
        yield pair, train, rows[toy.row_of[pair.base]], bases, derived


@pytest.mark.parametrize(
    ("name", "k"), [("3cosadd", 1), ("3cosadd3", 3), ("3cosmul", 1), ("3cosmul3", 3)]
)
def test_analogies_agree_with_gensim(usual, name, k):
    toy, vectors = with_folds(toys.make()), KeyedVectors(16)
    vectors.add_vectors(toy.words, toy.vectors)
    solve = vectors.most_similar if "add" in name else vectors.most_similar_cosmul
    for pair, train, base, bases, _ in each_pair(usual[usual["method"] == name], toy):
        near = train.iloc[np.argsort(-bases @ base)[:k]]
        scores = solve([pair.base, *near["derived"]], list(near["base"]), topn=None)
        assert pair.rank == reference.rank(
            -scores, toy.row_of[pair.base], [toy.row_of[pair.derived]]
        )
        assert list(pair.exemplars) == [f"{p.base} → {p.derived}" for p in near.itertuples()]


def formula(name, b, bases, derived, rows):
    def ridge(targets):
        return RidgeCV(regression.PENALTIES).fit(bases, targets).predict([b])[0]

    def fitted(*terms):
        return (
            np.linalg.pinv(np.stack(np.broadcast_arrays(*terms), 2).reshape(-1, 2))
            @ derived.ravel()
        )

    u, near = reference.unit(derived.mean(axis=0)), np.argmax(bases @ b)
    match name:
        case "pairdistance":
            return reference.unit(rows - b) @ (derived[near] - bases[near])
        case "lrcos":
            noise = rows[np.random.default_rng(0).integers(len(rows), size=len(bases))]
            labels = np.repeat([1, 0, 0, 0, 0, 0], len(bases))
            model = LogisticRegression(solver="liblinear", class_weight="balanced").fit(
                [*derived, *bases, *bases, *bases, *bases, *noise], labels
            )
            return model.predict_proba(rows)[:, 1] * (rows @ b)
    vector = {
        "wadd": lambda: fitted(u, bases) @ [u, b],
        "mult": lambda: u * b,
        "dilation": lambda: fitted(np.outer(bases @ u, u), bases) @ [(u @ b) * u, b],
        "lexfunc": lambda: ridge(derived),
        "ridge": lambda: b + ridge(derived - bases),
        "centroid": lambda: u,
    }
    return rows @ vector[name]()


@pytest.mark.parametrize(
    "name", ["wadd", "mult", "dilation", "lexfunc", "ridge", "centroid", "pairdistance", "lrcos"]
)
def test_methods_follow_their_formulas(usual, name):
    toy = with_folds(toys.make())
    for pair, _, *vectors in each_pair(usual[usual["method"] == name], toy):
        scores = formula(name, *vectors, reference.unit(toy.vectors))
        assert pair.rank == reference.rank(
            -scores, toy.row_of[pair.base], [toy.row_of[pair.derived]]
        )


def test_full_additive_shares_its_matrices_across_patterns(usual):
    toy = with_folds(toys.make())
    rows = reference.unit(toy.vectors)
    base, derived = (rows[toy.pairs[column].map(toy.row_of)] for column in ("base", "derived"))
    train = (toy.pairs["split"] == 1).to_numpy()
    affixes = [
        derived[train & (toy.pairs["pattern"] == p)].mean(axis=0) for p in toy.pairs["pattern"]
    ]
    inputs = np.hstack([reference.unit(affixes), base])
    predicted = (
        RidgeCV(regression.PENALTIES).fit(inputs[train], derived[train]).predict(inputs[~train])
    )
    found = (
        usual[usual["method"] == "fulladd"].set_index("derived").loc[toy.pairs["derived"][~train]]
    )
    np.testing.assert_allclose(
        found["cosine"], (reference.unit(predicted) * derived[~train]).sum(1), atol=1e-6
    )


@given(st.integers(3, 40), st.integers(1, 20), st.integers(0, 99))
def test_ridge_agrees_with_scikit_learn(count, size, seed):
    random = np.random.default_rng(seed)
    inputs = random.standard_normal((count, size))
    targets = inputs @ random.standard_normal((size, 3)) + random.standard_normal((count, 3))
    expected = RidgeCV(regression.PENALTIES).fit(inputs, targets).predict(inputs + 1)
    np.testing.assert_allclose(regression.fit(inputs, targets)(inputs + 1), expected, atol=1e-6)


def test_a_bias_and_a_reranker():
    @method("biased")
    def biased(train, test):
        return Scoring(test.base, bias=lambda block: 0.3 * block[:, 0])

    @method("longest")
    def longest(train, test):
        return Scoring(test.base, rerank=lambda rows: train.space.lengths[rows], depth=20)

    toy = with_folds(toys.make())
    rows, lengths = reference.unit(toy.vectors), np.linalg.norm(toy.vectors, axis=1)
    for pair in run(toy, [biased, longest]).itertuples():
        base, keys = toy.row_of[pair.base], 1 - rows @ rows[toy.row_of[pair.base]]
        if pair.method == "biased":
            keys -= 0.3 * rows[:, 0]
        else:
            top = np.argsort(keys)[1:21]
            keys[top] = -lengths[top]
        assert pair.rank == reference.rank(keys, base, [toy.row_of[pair.derived]])


def test_the_method_in_the_docs(toy):
    page = (toys.REPOSITORY / "docs/methods.md").read_text()
    exec(page.split("```python")[1].split("```")[0], defined := {"__name__": "mine"})
    scores = evaluate(toy.frame, toy.pairs, [defined["medianadd"], "medianadd1", "bestadd1"]).scores
    assert scores["mrr"][:2].tolist() == scores["mrr"][2:].tolist()


def test_senseless_combinations_are_skipped_with_the_reason(toy):
    results = evaluate(toy.frame, toy.pairs, "3cosmul,centroid", "ls15")
    assert results.scores[["method", "scaling"]].to_numpy().tolist() == [
        ["3cosmul", "none"],
        ["centroid", "ls15"],
    ]
    assert "no single distance" in str(results)


@pytest.mark.parametrize(
    ("predict", "message"),
    [
        (lambda train, test: test.base[:, :3], r"returned float64 \(3, 3\), not \(3, 16\)"),
        (lambda train, test: test.base * np.nan, "NaN"),
        (lambda train, test: None, "returned object"),
        (lambda train, test: Scoring(test.base[:, None], lambda c: c[0] * np.nan), "NaN"),
        (lambda train, test: Scoring(test.base[:, None], lambda c: c[0, :, :1].T), "shape"),
        (lambda train, test: Scoring(test.base, rerank=lambda rows: rows[:, :1]), "reranker"),
    ],
)
def test_a_broken_method_is_named(toy, predict, message):
    with pytest.raises(InputError, match=message):
        evaluate(toy.frame, toy.pairs, [method("broken")(predict)])


def test_vectors_predicted_elsewhere(toy, tmp_path):
    ours = evaluate(toy.frame, toy.pairs, "baseline", out=tmp_path, report=False)
    given = pd.read_parquet(tmp_path / "folds/pairs/vectors.parquet")
    given["vector"] = list(toy.vectors[given["base"].map(toy.row_of)])
    given.to_parquet(tmp_path / "theirs.parquet")
    theirs = evaluate(toy.frame, toy.pairs, [], predicted={"theirs": tmp_path / "theirs.parquet"})
    assert theirs.scores["mrr"].tolist() == ours.scores["mrr"].tolist()
    with pytest.raises(InputError, match="made on the folds"):
        evaluate(toy.frame, toy.pairs, [], predicted={"theirs": given}, seed=1)
