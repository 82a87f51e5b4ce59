"""The ranker's parts against plain references. test_methods.py holds it to the common contract."""

import numpy as np
import pytest
from scipy.special import logsumexp

import reference
import toy as toys
from derivbench import evaluate
from derivbench.methods import Scoring, method
from derivbench.methods.contract import Vectors
from derivbench.methods.nearby import View
from derivbench.methods.ranking import features, network
from derivbench.methods.ranking.models import Models, Pattern
from derivbench.methods.ranking.whitening import Whitened
from derivbench.search.neighbors import nearest_neighbors
from derivbench.search.scalings import Affine
from derivbench.spaces.space import Geometry


def plain_scores(weights, features, pattern):
    linear, hidden, shifts, outputs, corrections = weights
    inputs = features @ hidden + shifts[pattern]
    ramps = (inputs + np.sqrt(inputs**2 + 0.25)) / 2
    return features @ linear + ramps @ (outputs + corrections[pattern] / 2)


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_that_of_the_plain_loss(seed):
    random = np.random.default_rng(seed)
    offsets = random.standard_normal((9, 7))
    offsets[::3, -1] = -np.inf
    described, patterns = random.standard_normal((9, 7, 5)), random.integers(3, size=9)
    examples = network.Examples(described, offsets, patterns, random.uniform(0.5, 2, 9))
    shapes = [5, (5, 4), (3, 4), 4, (3, 4)]
    weights = network.Network(*map(random.standard_normal, shapes))

    def loss():
        total = 0
        for features_of_list, offset, pattern, weight in zip(*examples, strict=True):
            scores = offset + plain_scores(weights, features_of_list, pattern)
            total += weight * (logsumexp(scores) - scores[0]) / 9
        return total

    expected = plain_scores(weights, described[0], patterns[0])
    np.testing.assert_allclose(weights.scores(described, patterns)[0], expected)
    for array, slopes in zip(weights, network.gradient(weights, examples), strict=True):
        for place in np.ndindex(array.shape):
            before = loss()
            array[place] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slopes[place], abs=1e-4)
            array[place] -= 1e-7


def lists_of_two_patterns(random, count=600):
    """In one pattern the answer's first feature is high, and in the other it is low."""
    described = random.standard_normal((count, 10, 3)).astype(np.float32)
    patterns = np.arange(count) % 2
    described[:, 0, 0] = np.where(patterns, 3, -3)
    return network.Examples(described, np.zeros((count, 10), np.float32), patterns, np.ones(count))


def test_the_network_learns_what_differs_between_patterns():
    random = np.random.default_rng(0)
    fitted = network.fit(lists_of_two_patterns(random), 2, random)
    new = lists_of_two_patterns(random)
    assert (fitted.scores(new.features, new.patterns).argmax(axis=1) == 0).mean() > 0.95


def test_rounding_in_the_features_barely_moves_the_network():
    random = np.random.default_rng(0)
    examples = lists_of_two_patterns(random)
    noise = 1e-6 * random.standard_normal(examples.features.shape, np.float32)
    first, second = (
        network.fit(given, 2, np.random.default_rng(1)).scores(examples.features, examples.patterns)
        for given in (examples, examples._replace(features=examples.features + noise))
    )
    np.testing.assert_allclose(first, second, atol=1e-3)


def test_a_word_that_is_closer_to_a_neighbor_of_the_base_has_a_rival():
    random = np.random.default_rng(0)
    vectors = random.standard_normal((400, 40))
    quick, rapid, quickly, rapidly = 100, 101, 102, 103
    vectors[rapid] += vectors[quick]
    vectors[1:100:2] = vectors[0:100:2] + 1
    vectors[[quickly, rapidly]] = vectors[[quick, rapid]] + 1
    unit = reference.unit(vectors).astype(np.float32)
    geometry = Geometry(unit, np.ones(400), np.zeros(400, np.int32))
    view = Whitened(Vectors(geometry, nearest_neighbors(unit, 15, 1)))
    models = Models(view, [np.arange(100).reshape(50, 2)])
    predicted = models.predict(0, np.array([quick]))
    found = features.describe(Pattern(models, 0), predicted, np.array([[quickly, rapidly]]))
    own, other = (found["bases among them"] - found["centered cosine"])[0]
    assert own < 0.02 and other > 0.15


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
    for name in ("nearest derived word", "nearest derived words", "mean offset", "nearest offsets"):
        assert with_it[name] == pytest.approx(without_it[name], abs=1e-5), name
    pattern = Pattern(models, 0)
    word, own_vote = view.unit[1], predicted.exemplar_weights[0, 0] * pattern.residuals[0]
    by_base = predicted.vectors[0] - pattern.derived_mean - own_vote
    product = word @ pattern.derived[1:].mean(axis=0) + by_base @ (word - pattern.derived_mean)
    expected = product / np.linalg.norm(predicted.vectors) + 0.55 * view.mu[1]
    assert with_it["shortlist"] == pytest.approx(expected, abs=1e-3)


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
