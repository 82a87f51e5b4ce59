from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import toy as toys
from derivbench import evaluate
from derivbench.datasets.weights import headline_weights
from derivbench.evaluation import metrics, statistics
from derivbench.evaluation.weighted import Groups


def clustered(random, runs):
    """Hits of equally good systems, where each system has good and bad families."""
    families = np.repeat(np.arange(80), random.integers(1, 12, 80))
    skill = random.beta(0.4, 0.4, (runs, 80))[:, families]
    return families, random.integers(3, size=len(families)), random.random(skill.shape) < skill


def test_the_permutation_test_holds_its_level_where_pairs_would_not():
    families, patterns, hits = clustered(np.random.default_rng(0), 4000)
    gaps = (hits[::2] * 1.0 - hits[1::2]) * headline_weights(patterns)
    assert 0.035 < (statistics.permutation_test(gaps, families, 0, 2000) < 0.05).mean() < 0.065
    assert (
        statistics.permutation_test(gaps, np.arange(len(families)), 0, 2000) < 0.05
    ).mean() > 0.2


def test_intervals_cover_the_true_score():
    families, patterns, hits = clustered(np.random.default_rng(1), 300)
    resampled = statistics.bootstrap(np.where(hits, 1.0, 99.0), patterns, families, 0)
    low, high = statistics.interval(resampled)[:, :, metrics.NAMES.index("recall@5")]
    assert 0.9 < ((low < 0.5) & (high > 0.5)).mean() < 0.98


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=9))
def test_p_is_near_the_exact_one(gaps):
    exact = np.mean(
        [abs(np.dot(s, gaps)) >= abs(sum(gaps)) for s in product((1, -1), repeat=len(gaps))]
    )
    found = statistics.permutation_test(np.array([gaps]) / 7, np.arange(len(gaps)), 0)
    assert found[0] == pytest.approx(exact, abs=0.015)


def test_holm():
    assert statistics.holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx(
        [0.09, 0.04, 0.09, 0.6]
    )


@given(
    st.lists(st.tuples(st.integers(1, 20), st.integers(0, 3)), min_size=1).filter(lambda x: x[0][1])
)
def test_a_weight_is_a_number_of_copies(pairs):
    ranks, weights = np.array(pairs).T
    copies = np.repeat(ranks, weights)
    expected = [*((copies <= k).mean() for k in (1, 5, 10)), (1 / copies).mean(), np.median(copies)]
    own_families = Groups(ranks[None], np.zeros_like(ranks), np.arange(len(ranks)))
    assert own_families(weights[None]).ravel() == pytest.approx(expected)


def test_tables_mark_the_tests_and_claims_follow_the_data():
    """One offset for all words: the fewer exemplars, the more noise."""
    toy = toys.make(bases=400, dimensions=24, noise=1.2)
    results = evaluate(toy.frame, toy.pairs, "baseline,avgadd,bestadd5")
    tests = results.significance.set_index(["method", "scaling", "other_method", "other_scaling"])
    scores = results.scores.set_index(["method", "scaling"])["recall@5"]
    assert len(tests) == 11
    for key, test in tests.iterrows():
        assert test["difference"] == pytest.approx(scores[key[:2]] - scores[key[2:]])
    assert tests["p_holm"].tolist() == pytest.approx(
        statistics.holm(tests["p"].to_numpy()), abs=1e-9
    )
    assert tests.loc[("baseline", "none", "avgadd", "none"), "significant"]
    verdicts = [claim["verdict"] for claim in results.run.claims]
    assert verdicts[0] == "reversed" and verdicts[2] == "not tested"
