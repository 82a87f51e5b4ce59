"""The ranker's parts against plain references. test_methods.py holds it to the common contract."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

import reference
import toy as toys
from derivbench import evaluate
from derivbench.methods import Scoring, method
from derivbench.methods.contract import Vectors
from derivbench.methods.nearby import View
from derivbench.methods.ranking import features, softmax
from derivbench.methods.ranking.models import Models, Pattern
from derivbench.methods.ranking.whitening import Whitened
from derivbench.search.neighbors import nearest_neighbors
from derivbench.search.scalings import Affine
from derivbench.spaces.space import Geometry


@pytest.mark.parametrize("seed", range(3))
def test_the_softmax_reaches_the_one_minimum(seed):
    random = np.random.default_rng(seed)
    terms = random.standard_normal((40, 7, 5))
    terms[:, 0, :2] += 2
    offsets = random.standard_normal((40, 7))
    offsets[::3, -1] = -np.inf
    shares, penalties = random.uniform(0.5, 2, 40), random.uniform(0.1, 5, 5)

    def loss(weights):
        scores = offsets + terms @ weights
        return shares @ (logsumexp(scores, axis=1) - scores[:, 0]) + penalties @ weights**2 / 2

    expected = minimize(loss, random.standard_normal(5), tol=1e-9).x
    np.testing.assert_allclose(softmax.fit(terms, offsets, shares, penalties), expected, atol=1e-4)


def test_a_training_answer_gets_no_vote_from_its_pair():
    unit = reference.unit(np.random.default_rng(0).standard_normal((200, 12))).astype(np.float32)
    geometry = Geometry(unit, np.ones(200), np.zeros(200, np.int32))
    view = Whitened(Vectors(geometry, nearest_neighbors(unit, 15, 1)))
    pairs = np.arange(60).reshape(30, 2)

    def described(pairs):
        models = Models(view, [pairs])
        predicted = models.predict(0, np.array([100]))
        return features.describe(Pattern(models, 0), predicted, np.array([[1]])), predicted, models

    (with_it, predicted, models), (without_it, _, _) = described(pairs), described(pairs[1:])
    for name in (
        "nearest derived word",
        "nearest derived words",
        "mean offset",
        "nearest offsets",
        "mean of all derived words",
    ):
        assert with_it[name] == pytest.approx(without_it[name], abs=1e-5), name
    pattern = Pattern(models, 0)
    others = predicted.exemplar_weights[0, 1:] @ pattern.residuals[1:]
    expected = others @ (view.unit[1] - pattern.derived_mean)
    assert with_it["exemplars"] == pytest.approx(expected, abs=1e-5)


def test_counts_tell_an_answer_from_its_rare_forms(tmp_path):
    toy, random = toys.make(bases=60, noise=0.3, patterns=["an-"]), np.random.default_rng(0)
    answers = toy.pairs["derived"].map(toy.row_of)
    forms = np.repeat(toy.vectors[answers], 13, axis=0) + 0.05 * random.standard_normal((780, 16))
    toy.vectors[answers] = forms[::13]
    (tmp_path / "counts").write_text("".join(f"{word}\t100\n" for word in toy.words))
    toy.words += [f"form{n}" for n in range(720)]
    toy.vectors = np.vstack([toy.vectors, np.delete(forms, np.s_[::13], axis=0)])

    def recall(**space):
        found = evaluate(toy.frame, toy.pairs, "ranker", "none", folds=3, space=space, letters=[])
        return found.scores["recall@5"].item()

    assert recall() < 0.7
    assert recall(counts=tmp_path / "counts") > 0.95


def test_the_control_gives_every_base_the_same_words(toy):
    found = evaluate(toy.frame, toy.pairs, "classifier", "none", folds=2, letters=[]).predictions
    for _, pairs in found.groupby(["pattern", "fold"]):
        # A base is no candidate for itself, which may move the others up by a place.
        lists = [
            [word for word in best if word not in set(pairs["base"])] for best in pairs["neighbors"]
        ]
        assert len({tuple(best[:3]) for best in lists}) == 1


def test_a_view_is_searched_in_place_of_the_space(toy):
    def first_axes(space):
        return View(space, reference.unit(space.unit[:, :5]).astype(np.float32), Affine())

    @method("narrow")
    def narrow(train, test):
        return Scoring(test.base[:, :5], view=train.space.once(first_axes))

    rows = reference.unit(toy.vectors[:, :5])
    found = evaluate(toy.frame, toy.pairs, [narrow], letters=[]).predictions
    assert set(found["scaling"]) == {"none", "ls15"}
    for pair in found.itertuples():
        base = toy.row_of[pair.base]
        assert pair.rank == reference.rank(-rows @ rows[base], base, [toy.row_of[pair.derived]])


def test_bases_need_not_be_candidates(toy, tmp_path):
    (tmp_path / "words").write_text("\n".join(sorted(set(toy.words) - set(toy.pairs["base"]))))
    space = {"candidates": {"words": tmp_path / "words"}}
    found = evaluate(toy.frame, toy.pairs, "scaledadd,ranker", folds=3, space=space, letters=[])
    assert (found.scores["recall@5"] > 0.9).all()
