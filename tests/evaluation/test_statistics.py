from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from derivbench.evaluation import intervals, permutation
from derivbench.evaluation.metrics import Metric
from derivbench.evaluation.weighted import Groups, Scores

NAMES = [*Metric("recall@20").columns, "recall@20_large"]


def plain_score(name, ranks, patterns):
    def measure(group):
        if "recall" in name:
            return (group <= int(name.split("@")[1].removesuffix("_large"))).mean()
        return (1 / group).mean() if "mrr" in name else np.median(group)

    if name.startswith("micro"):
        return measure(ranks)
    groups = [ranks[patterns == pattern] for pattern in set(patterns)]
    least = 50 if name.endswith("large") else 1
    return np.mean([measure(group) for group in groups if len(group) >= least])


def clustered(random, runs):
    """Ranks of equally good systems, where each system has good and bad families."""
    families = np.repeat(np.arange(80), random.integers(1, 12, 80))
    skill = random.beta(0.4, 0.4, (runs, 80))[:, families]
    ranks = np.where(random.random(skill.shape) < skill, 1.0, 99.0)
    return ranks, random.integers(3, size=len(families)), families


def test_the_permutation_test_holds_its_level_where_pairs_would_not():
    ranks, patterns, families = clustered(np.random.default_rng(0), 4000)

    def rejected(units):
        _, p = permutation.paired_test(ranks[::2], ranks[1::2], patterns, units, Metric(), 0, 2000)
        return (p < 0.05).mean()

    assert 0.035 < rejected(families) < 0.065
    assert rejected(np.arange(len(families))) > 0.2


def test_intervals_cover_the_true_score():
    ranks, patterns, families = clustered(np.random.default_rng(1), 300)
    resampled = intervals.bootstrap(ranks, patterns, families, ["recall@5"], 0)
    low, high = intervals.interval(resampled)[:, 0].T
    assert 0.9 < ((low < 0.5) & (high > 0.5)).mean() < 0.98


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=9))
def test_p_is_exact_for_few_families(gaps):
    swaps = product((1, -1), repeat=len(gaps))
    exact = np.mean([abs(np.dot(signs, gaps)) >= abs(sum(gaps)) for signs in swaps])
    found = permutation.sign_flip_test(np.array([gaps]) / 7, np.arange(len(gaps)), 0)
    assert found[0] == pytest.approx(exact)


@pytest.mark.parametrize(("wins", "losses"), [(12, 4), (30, 17), (5000, 4850)])
def test_with_a_pair_per_family_it_is_the_sign_test(wins, losses):
    gaps = np.random.default_rng(0).permutation([1] * wins + [-1] * losses + [0] * 9) / 3
    found = permutation.sign_flip_test(gaps[None], np.arange(len(gaps)), 0)
    assert found[0] == pytest.approx(binomtest(wins, wins + losses).pvalue, abs=0.008)


@pytest.mark.parametrize("name", NAMES)
def test_each_metric_is_tested_by_swapping_families(name):
    random = np.random.default_rng(2)
    families = random.integers(7, size=150)
    patterns = random.choice(3, size=150, p=[0.45, 0.45, 0.1])
    first, second = random.integers(1, [[25], [32]], (2, 150)).astype(float)

    def difference(swapped):
        one, other = np.where(swapped, second, first), np.where(swapped, first, second)
        return plain_score(name, one, patterns) - plain_score(name, other, patterns)

    every = np.array([difference(np.array(s)[families]) for s in product((0, 1), repeat=7)])
    found, p = permutation.paired_test(
        first[None], second[None], patterns, families, Metric(name), 0
    )
    assert found[0] == pytest.approx(every[0])
    assert p[0] == pytest.approx((abs(every) >= abs(every[0]) - 1e-9).mean(), abs=0.012)


def test_holm():
    corrected = permutation.holm(np.array([0.04, 0.01, 0.03, 0.6]))
    assert corrected == pytest.approx([0.09, 0.04, 0.09, 0.6])


@given(
    st.lists(st.tuples(st.integers(1, 20), st.integers(0, 3)), min_size=1).filter(
        lambda x: x[0][1]
    ),
    st.sampled_from([1, 40]),
)
def test_a_weight_is_a_number_of_copies(pairs, times):
    ranks, weights = np.array(pairs * times).T
    copies = np.repeat(ranks, weights)
    expected = [*((copies <= k).mean() for k in (1, 5, 10)), (1 / copies).mean(), np.median(copies)]
    scores = Groups(ranks[None], np.zeros_like(ranks), np.arange(len(ranks)), (1, 5, 10))
    assert scores(weights[:, None]).ravel() == pytest.approx(expected)


def test_every_score_equals_its_plain_definition():
    random = np.random.default_rng(3)
    ranks, patterns = (
        random.integers(1, 40, (2, 200)),
        random.choice(4, 200, p=[0.4, 0.4, 0.1, 0.1]),
    )
    found = Scores(ranks, patterns, np.arange(200), NAMES)()[..., 0]
    expected = [[plain_score(name, row, patterns) for name in NAMES] for row in ranks]
    assert found == pytest.approx(np.array(expected))


def test_a_groups_interval_is_that_of_a_plain_bootstrap_of_its_families():
    random = np.random.default_rng(4)
    pairs = pd.DataFrame(
        {"family": random.integers(30, size=200), "rank": random.integers(1, 14, 200)}
    )
    groups = random.integers(2, size=200)
    found = intervals.of_groups(
        pairs[["rank"]].to_numpy().T, groups, pairs["family"].to_numpy(), [5], 7
    )
    for group in (0, 1):
        members = [
            ranks.to_numpy() for _, ranks in pairs[groups == group].groupby("family")["rank"]
        ]
        draws = np.random.default_rng(7).integers(len(members), size=(1000, len(members)))
        samples = [np.concatenate([members[family] for family in drawn]) for drawn in draws]
        scores = [[(s <= 5).mean(), (1 / s).mean(), np.median(s)] for s in samples]
        assert found[group, 0] == pytest.approx(np.sort(scores, axis=0)[[25, 974]].T)


def test_twelve_misses_do_not_prove_a_recall_of_zero():
    ranks = np.array([[99] * 12, [1] * 12])
    found = intervals.of_groups(ranks, np.zeros(12, int), np.arange(12), [5], 0)[0, :, 0]
    assert found[0] == pytest.approx(binomtest(0, 12).proportion_ci())
    assert found[1] == pytest.approx(binomtest(12, 12).proportion_ci())
