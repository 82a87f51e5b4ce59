"""Queries that share the products of their terms rank as they do alone."""

import numpy as np
import pandas as pd
import pytest

import derivbench
import reference
import toy as toys
from derivbench.compute.compiled import frozen
from derivbench.evaluation import summands
from derivbench.search import ranks
from derivbench.search._kernel import rank_scan, screen, sharing
from derivbench.search.scalings import Affine
from derivbench.search.table import Sums
from toy import KINDS, awkward

pytestmark = pytest.mark.skipif(
    not (screen.CHOSEN and screen.CHOSEN.int16), reason="this CPU has no int16 product"
)


@pytest.fixture
def shared(monkeypatch):
    """The number of queries in each batch that shares. Sharing is made to pay at any size."""
    sizes, scan = [], rank_scan.scan_sums

    def counted(batch, **given):
        sizes.append(len(batch.queries))
        scan(batch, **given)

    monkeypatch.setattr(rank_scan, "scan_sums", counted)
    monkeypatch.setattr(rank_scan, "BLOCK", 256)
    monkeypatch.setattr(sharing, "cost", lambda sums: 0)
    monkeypatch.setattr(summands, "LEAST_WORK", 0)
    return sizes


def sums_and_queries(unit, random, count):
    terms = frozen(unit[:20], np.float32)
    places = random.integers(20, size=(count, 5))
    weights = random.uniform(-1, 1, (count, 5)) * (random.random((count, 5)) < 0.7)
    weights[:, 0] += 2
    vectors = np.einsum("qs,qsd->qd", weights, terms[places])
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return Sums(np.arange(count), terms, places, weights / lengths), reference.unit(vectors)


@pytest.mark.parametrize("misfit", [0, 0.01, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_no_hint_changes_a_ranking(kind, misfit, shared):
    random, unit = np.random.default_rng(1), reference.unit(awkward(kind, 1500, 40, 1))
    sums, queries = sums_and_queries(unit, random, 70)
    sums = sums._replace(weights=sums.weights + misfit * random.standard_normal((70, 5)))
    bases = random.integers(1500, size=70)
    answers = (bases[:, None] + random.integers(1, 1500, (70, 2))) % 1500
    forms = [Affine(), Affine(random.uniform(0.3, 1, 1500), random.uniform(-0.2, 0.2, 1500))]
    index = ranks.Index(unit, np.arange(1500), forms, 2)
    found = index.search(queries, bases, answers, 6, [sums.take(np.arange(9, 70))])
    assert shared == [61]
    for at, form in enumerate(forms):
        for n, query in enumerate(queries):
            keys = np.maximum(1 - reference.cosines(unit, query), 0) / form.divisor + form.offset
            order = np.argsort(keys, kind="stable")
            assert found.ranks[at, n] == reference.rank(keys, bases[n], answers[n])
            assert found.rows[at, n].tolist() == order[order != bases[n]][:6].tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_mixed_bounds_hold_for_the_worst_errors_of_the_terms(kind):
    random, unit = np.random.default_rng(2), reference.unit(awkward(kind, 300, 40, 2))
    sums, queries = sums_and_queries(unit, random, 50)
    unit, rows = frozen(unit, np.float32), np.arange(300)
    ladder = screen.ladder_for(unit, rows)[-1:]
    left = screen.first_codes(sums.terms, rows[:20], ladder, right=False)
    right = screen.first_codes(unit, rows, ladder, right=True)
    mixture = sharing.mixture_of(sums, queries, left, right)
    width = 2 * (left.radius.max() + right.radius.max())
    exact = sums.terms.astype(float) @ unit.T
    for raised in (sums.weights > 0, sums.weights < 0):
        uppers = exact[sums.places] + width * raised[..., None]
        upper = np.einsum("qs,qsy->qy", sums.weights, uppers) + mixture.lifts[:, None]
        excess = upper - queries @ unit.T
        assert (excess >= 0).all() and (excess <= 2 * mixture.radius[:, None]).all()


def test_additive_methods_share_and_others_do_not(shared, monkeypatch):
    toy, methods = toys.make(), "baseline,avgadd,bestadd1,bestadd5,scaledadd,ridge,bestadd20"

    def predictions():
        return derivbench.evaluate(
            toy.frame, toy.pairs, methods, letters=[], cache=False
        ).predictions

    with_sharing = predictions()
    # For each pattern: a query a pair for four methods, and one or two for scaledadd.
    assert len(shared) == 2 and all(5 * 30 <= size <= 6 * 30 for size in shared)
    before = len(shared)
    monkeypatch.setattr(summands, "LEAST_WORK", np.inf)
    pd.testing.assert_frame_equal(with_sharing, predictions(), check_exact=True)
    assert len(shared) == before


def test_questions_that_are_not_the_datasets_pairs_share_nothing(shared, tmp_path, monkeypatch):
    toy = toys.make(patterns=["an-"])
    monkeypatch.chdir(toys.project(tmp_path, toy))
    found = derivbench.predict([f"other{n}" for n in range(50)], "an-", "pairs", method="bestadd1")
    vecto = {"dataset": {"protocol": "vecto"}, "letters": [], "cache": False}
    derivbench.evaluate(toy.frame, toy.pairs, "bestadd1", "none", **vecto)
    assert len(found) == 50 and not shared
