"""Searching under a formula of several cosines gives what evaluating it everywhere gives."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, ndtr

import reference
from derivbench import evaluate
from derivbench.config.errors import InputError
from derivbench.search._kernel import bounded, dense, intervals, recording, screen
from derivbench.search._kernel.recording import record
from derivbench.search._kernel.tally import Request
from derivbench.search.formula import Formula
from toy import KINDS, awkward

BOUNDED = {
    "ratio": lambda c, w: ((1 + c[:2]) / 2).prod(axis=0) / ((1 + c[2]) / 2 + 1e-6),
    "root": lambda c, w: (c[0] - w) / np.sqrt(np.maximum(2 - 2 * c[1], 1e-6)),
    "logistic": lambda c, w: -c[1] / (1 + np.exp(-40 * w * c[0] - 1)),
    "tails": lambda c, w: ndtr(9 * c[0]) * (1 - expit(c[1] / w)),
    "pole": lambda c, w: c[0] / (c[1] - 0.123),
    "folds": lambda c, w: abs(c[0] - c[1]) + np.minimum(c, 0.1).mean(axis=0) - c[2] ** 2,
    "level": lambda c, w: np.maximum(c[0], 0.2),
    "unpacked": lambda c, w: sum(term * w for term in c[::-1]),
}
OTHERS = {
    "branch": lambda c, w: np.where(c[0] > 0, c[1], c[2]),
    "logarithm": lambda c, w: np.log(2 + c[0]),
    "sorted": lambda c, w: np.sort(c, axis=0)[1],
    "converted": lambda c, w: np.asarray(c)[0],
    "in place": lambda c, w: np.add(c[0], w, out=c[1].copy()),
    "broadcast": lambda c, w: (c[:1] * c).sum(axis=0),
    "attribute": lambda c, w: c.max(axis=0),
    "cube": lambda c, w: c[0] ** 3,
    "last axis": lambda c, w: c[..., ::1][0],
}


def formula_of(key, vectors, weights):
    return Formula(vectors.astype(np.float32), lambda cosines: key(cosines, weights))


@pytest.mark.parametrize("name", [*BOUNDED, *OTHERS])
def test_only_knexpected_steps_are_recorded(name):
    formula = formula_of((BOUNDED | OTHERS)[name], np.ones((4, 3, 2)), np.ones((4, 1)))
    assert bool(record(formula)) == (name in BOUNDED)


def test_a_fault_of_the_recording_is_not_hidden(monkeypatch):
    monkeypatch.setattr(recording, "OPERATIONS", None)
    with pytest.raises(TypeError):
        record(formula_of(BOUNDED["pole"], np.ones((4, 3, 2)), np.ones((4, 1))))


@pytest.mark.parametrize(
    ("method", "scaling"),
    [("3cosmul", "none"), ("3cosmul3", "none"), ("pairdistance", "none"), ("lrcos", "none")]
    + [("avgadd", name) for name in ("mp", "isf")],
)
def test_our_formulas_take_the_fast_path(method, scaling, toy, monkeypatch):
    monkeypatch.setattr(dense, "search", lambda *given: pytest.fail("every key was computed"))
    evaluate(toy.frame, toy.pairs, method, scaling, folds=2, letters=[], cache=False)


def test_bounds_spare_nearly_all_keys(monkeypatch):
    honest, computed = bounded._keys, []

    def counting(formula, unit, rows):
        computed.append(rows.size)
        return honest(formula, unit, rows)

    monkeypatch.setattr(bounded, "_keys", counting)
    unit = reference.unit(awkward("random", 20_000, 30, 0)).astype("f")
    formula = formula_of(BOUNDED["ratio"], unit[:12].reshape(4, 3, 30), None)
    request = Request(np.arange(20_000), np.arange(4), np.arange(20, 24)[:, None], 5, 1)
    bounded.search([formula], unit, request)
    assert 0 < sum(computed) < 0.05 * 4 * 20_000


@pytest.mark.parametrize("int8", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_ranks_and_top_lists_match_the_reference(kind, int8, monkeypatch):
    monkeypatch.setattr(bounded, "BLOCK", 320)
    if not int8:
        monkeypatch.setattr(screen, "int8_works", lambda: False)
    random, unit = np.random.default_rng(0), reference.unit(awkward(kind, 1500, 30, 0))
    keys = [key for key in (BOUNDED | OTHERS).values() for _ in range(2)]
    terms = random.integers(1500, size=(len(keys), 3, 3))
    weights = random.uniform(0.2, 1, (len(keys), 3, 1)) * random.choice([-1, 1], (len(keys), 3, 1))
    bases = terms[..., 1].ravel()
    answers = (bases[:, None] + random.integers(1, 1500, (len(bases), 2))) % 1500
    formulas = map(formula_of, keys, unit[terms], weights)
    request = Request(np.arange(1500), bases, answers, 7, 2)
    found = bounded.search(formulas, unit.astype("f"), request)
    for n, (at, query) in enumerate(np.ndindex(len(keys), 3)):
        cosines = np.array([reference.cosines(unit, unit[row]) for row in terms[at, query]])
        expected = keys[at](cosines, weights[at, query])
        # The reference sums in another order, so what it finds tied to 12 digits may fall anyhow.
        target, others = expected[answers[n]].min(), np.delete(expected, bases[n])
        spare = 1e-12 * abs(target) * (kind not in ("ties", "identical", "duplicates"))
        assert (others <= target - spare).sum() <= found.ranks[0, n]
        assert found.ranks[0, n] <= (others <= target + spare).sum()
        np.testing.assert_allclose(
            expected[found.rows[0, n]], np.sort(others)[:7], rtol=1e-9, atol=1e-14
        )
        assert len({*found.rows[0, n], bases[n]}) == 8


@given(st.sampled_from(list(BOUNDED)), st.sampled_from([1e-4, 0.01, 0.5]), st.integers(0, 999))
def test_a_key_inside_its_bounds_is_never_settled_wrongly(name, spread, seed):
    random = np.random.default_rng(seed)
    uppers, weight = random.uniform(-0.4, 1, (3, 256)).astype("f"), random.normal(size=(1, 1))
    corners = random.choice([1e-6, spread / 2, spread - 1e-6], (3, 50, 256))
    keys = BOUNDED[name](uppers[:, None] - corners, weight)
    bar, target = np.quantile(keys, [0.1, 0.6])
    recorded = record(formula_of(BOUNDED[name], np.ones((1, 3, 2)), weight))
    limits, places = np.array([[target, bar, spread]]), np.arange(3)[None]
    masks = intervals.masks_of(recorded, places, limits, uppers, np.empty(0))
    under, doubt = np.unpackbits(masks[0].view(np.uint8), axis=1, bitorder="little") == 1
    assert (keys[:, under] < target).all() and (keys[:, ~under & ~doubt] > target).all()
    assert (keys[:, ~doubt] > bar).all()
    assert spread > 1e-4 or doubt.mean() < 0.7


def test_a_nan_is_reported_wherever_it_lies():
    unit = reference.unit(np.abs(awkward("random", 3000, 8, 0))).astype("f")
    unit[2777] *= -1
    formula = Formula(unit[:1, None], lambda cosines: -np.sqrt(cosines[0]))
    request = Request(np.arange(3000), np.array([0]), np.array([[1]]), 5, 1)
    with pytest.raises(InputError, match="NaN"):
        bounded.search([formula], unit, request)
