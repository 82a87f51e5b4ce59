import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import derivbench
import reference
from derivbench.compute import cpus
from derivbench.search import ranks, shards
from derivbench.search._kernel import clusters, frames, neighbor_scan, rank_scan, screen
from derivbench.search.cosine import cosines, cosines_at
from derivbench.search.scalings import Affine
from derivbench.spaces.space import Geometry
from toy import KINDS, awkward

spaces = st.builds(
    awkward, st.sampled_from(KINDS), st.integers(2, 200), st.integers(1, 70), st.integers(0, 999)
)


def assert_neighbors(vectors, k, found):
    indices, values = reference.neighbors(reference.unit(vectors), k)
    np.testing.assert_array_equal(found[0], indices)
    np.testing.assert_allclose(found[1], values, atol=1e-14, rtol=0)


@given(spaces, st.integers(1, 30))
def test_neighbors_match_the_reference(vectors, k):
    assert_neighbors(vectors, k, derivbench.nearest_neighbors(vectors, k))


@pytest.mark.parametrize("int8", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_neighbors_over_many_blocks(kind, int8, monkeypatch):
    monkeypatch.setattr(neighbor_scan, "BLOCK", 128)
    monkeypatch.setattr(clusters, "SIZE", 128)
    if not int8:
        monkeypatch.setattr(screen, "int8_works", lambda: False)
    vectors = awkward(kind, 1300, 50, 1)
    assert_neighbors(vectors, 7, derivbench.nearest_neighbors(vectors, 7))


@given(spaces, st.integers(1, 20), st.sampled_from([1, 2, 8, 18]), st.integers(1, 3))
def test_shards_merge_to_each_candidate_sets_table(tmp_path, monkeypatch, vectors, k, count, sets):
    monkeypatch.setattr(shards, "BLOCK", 200)
    unit = reference.unit(vectors)
    groups = (np.arange(len(unit)) % (sets + 1) - 1).astype(np.int8)
    geometry = Geometry(unit.astype(np.float32), np.ones(len(unit)), groups)
    parts = [tmp_path / f"{number}.npy" for number in range(count)]
    for number, part in enumerate(parts):
        shards.write_shard(geometry, k, number, count, part, 2)
    shards.merge(parts, len(unit), k, tmp_path / "table.npy")
    table = shards.read_table(tmp_path / "table.npy")
    assert (table.indices[groups < 0] == -1).all()
    for rows in geometry.candidate_sets().values():
        expected = rows[reference.neighbors(unit[rows], k)[0]]
        np.testing.assert_array_equal(table.indices[rows, : expected.shape[1]], expected)
        assert (table.indices[rows, expected.shape[1] :] == -1).all()


@pytest.mark.parametrize("count", [2, 8, 18, 32])
def test_shards_cover_each_pair_of_stripes_once(count):
    tiles = [
        t for a, b, meet in shards.layout(count) for t in ([(a, b)] if meet else [(a, a), (b, b)])
    ]
    stripes = max(map(max, tiles)) + 1
    assert len(shards.layout(count)) == count
    assert sorted(tiles) == [(a, b) for a in range(stripes) for b in range(a, stripes)]


def assert_ranking(unit, forms, queries, top, random, near=0, neighbors=None):
    """The first `near` queries have their answers nearby, and the others anywhere."""
    count, size = unit.shape
    bases = random.integers(count, size=queries)
    asked = reference.unit(unit[bases] + 0.05 * random.standard_normal((queries, size)))
    answers = (bases[:, None] + random.integers(1, count, (queries, 2))) % count
    for n in range(near):
        order = np.argsort(-reference.cosines(unit, asked[n]))
        answers[n, 0] = order[order != bases[n]][n % 3]
    found = ranks.Index(unit, np.arange(count), forms, 2, neighbors).search(
        asked, bases, answers, top
    )
    for at, form in enumerate(forms):
        for n, query in enumerate(asked):
            keys = np.maximum(1 - reference.cosines(unit, query), 0) / form.divisor + form.offset
            order = np.argsort(keys, kind="stable")
            assert found.ranks[at, n] == reference.rank(keys, bases[n], answers[n])
            assert found.rows[at, n].tolist() == order[order != bases[n]][:top].tolist()


@pytest.mark.parametrize(("queries", "top"), [(5, 6), (90, 6), (50, 40)])
@pytest.mark.parametrize("kind", KINDS)
def test_ranks_and_top_lists_over_many_blocks(kind, queries, top, monkeypatch):
    monkeypatch.setattr(rank_scan, "BLOCK", 256)
    random = np.random.default_rng(2)
    forms = [
        Affine(),
        Affine(random.uniform(0.3, 1, 3000)),
        Affine(10 ** random.uniform(-3, 0, 3000)),
        Affine(offset=random.uniform(-0.2, 0.2, 3000)),
    ]
    assert_ranking(reference.unit(awkward(kind, 3000, 40, 2)), forms, queries, top, random)


@pytest.mark.parametrize(
    ("divisor", "offset"),
    [(1, 1e3), (1, -1e6), (1e4, 1), (1e-12, 0), (1e-60, 0), (1e60, 0), (1, 1e60)],
)
@pytest.mark.parametrize("queries", [5, 90])
def test_a_scaling_may_have_any_magnitude(queries, divisor, offset):
    """The screen compares keys in float32, which neither holds nor tells apart all of these."""
    random = np.random.default_rng(6)
    form = Affine(divisor * random.uniform(1, 2, 2000), offset + random.random(2000) / divisor)
    assert_ranking(reference.unit(awkward("random", 2000, 20, 6)), [form], queries, 6, random)


@pytest.mark.parametrize("penalty", [1e9, 1e99])
def test_a_huge_penalty_on_some_rows_leaves_the_others_to_the_screen(penalty):
    random, rows = np.random.default_rng(7), np.arange(2000)
    form = Affine(offset=penalty * (rows % 20 == 0))
    unit = reference.unit(awkward("random", 2000, 20, 7))
    assert_ranking(unit, [form], 90, 6, random)
    rounding = ranks.Index(unit, rows, [form], 1)._terms.rounding
    assert (rounding < 1e-5).mean() > 0.9


@pytest.mark.parametrize("table", ["true", "repetitive", "empty"])
@pytest.mark.parametrize("kind", ["random", "duplicates", "identical"])
def test_no_table_of_neighbors_changes_a_ranking(kind, table, monkeypatch):
    monkeypatch.setattr(rank_scan, "BLOCK", 256)
    random, unit = np.random.default_rng(5), reference.unit(awkward(kind, 900, 20, 5))
    true = derivbench.nearest_neighbors(unit, 8).indices
    neighbors = {"true": true, "repetitive": true[:, [0] * 8], "empty": np.full_like(true, -1)}
    forms = [Affine(), Affine(random.uniform(0.3, 1, 900), random.uniform(-0.2, 0.2, 900))]
    assert_ranking(unit, forms, 50, 6, random, near=25, neighbors=neighbors[table])


def test_a_sample_that_misleads_changes_no_list():
    """The sampled rows are the only good ones, so every list falls short of its bar at first."""
    random = np.random.default_rng(3)
    vectors = random.standard_normal((3000, 20))
    vectors[:, 0] = np.where(np.arange(3000) % ranks.STEP, 0, 30)
    vectors[:, 1] = 30
    assert_ranking(reference.unit(vectors), [Affine()], 300, 60, random)


@pytest.mark.skipif(not screen.CHOSEN, reason="this CPU has no int8 product")
@pytest.mark.parametrize("head", [None, 24])
@pytest.mark.parametrize("kind", KINDS)
def test_turned_frames_change_no_result(kind, head, monkeypatch):
    """Small spaces would not be turned, and most of these would not choose a head."""
    monkeypatch.setattr(frames.Workload, "repays_turning", lambda *sizes: True)
    monkeypatch.setattr(frames, "_best_head", lambda *given: head)
    monkeypatch.setattr(neighbor_scan, "BLOCK", 128)
    monkeypatch.setattr(rank_scan, "BLOCK", 256)
    monkeypatch.setattr(ranks, "FEW", 8)
    random = np.random.default_rng(4)
    vectors = awkward(kind, 900, 40, 4) * 0.9 ** np.arange(40)
    assert_neighbors(vectors, 7, derivbench.nearest_neighbors(vectors, 7))
    forms = [Affine(), Affine(random.uniform(0.3, 1, 900))]
    assert_ranking(reference.unit(vectors), forms, 60, 6, random, near=30)


@pytest.mark.skipif(not screen.CHOSEN, reason="this CPU has no int8 product")
def test_the_int8_screen_decides_an_ordinary_space(monkeypatch):
    """A screen that let everything pass would give the right answers, only slowly."""
    products = []

    def spy_on(module):
        honest = module._visit

        def visit(*arguments):
            left, _, tile = arguments[-3:]
            products.append("finer" if tile.product.size or left.layout.fine else "int8")
            return honest(*arguments)

        monkeypatch.setattr(module, "_visit", visit)

    spy_on(neighbor_scan)
    spy_on(rank_scan)
    unit, rows = reference.unit(awkward("random", 6000, 64, 0)), np.arange(6000)
    nearest = derivbench.nearest_neighbors(unit, 3).indices[:300, :1]
    ranks.Index(unit, rows, [Affine()], 1).search(unit[:300], rows[:300], nearest, 3)
    assert set(products) == {"int8"}


@pytest.mark.skipif(not screen.CHOSEN, reason="this CPU has no int8 product")
def test_doubts_that_whole_rows_leave_too_do_not_count_against_the_head(monkeypatch):
    """Each query is in doubt about its group of near-duplicates, a fiftieth of the rows."""
    monkeypatch.setattr(frames.Workload, "repays_turning", lambda *sizes: True)
    monkeypatch.setattr(frames, "_best_head", lambda *given: 64)
    honest, heads = rank_scan.scan, []

    def scan(batch, candidates):
        heads.extend([candidates.ladder[0].has_tail] * len(batch.queries))
        honest(batch, candidates)

    monkeypatch.setattr(rank_scan, "scan", scan)
    vectors, rows = awkward("random", 5000, 128, 0), np.arange(5000)
    unit = reference.unit(vectors[rows % 50] + vectors / 1000)
    ranks.Index(unit, rows, [Affine()], 1).search(unit[:300], rows[:300], rows[50:350, None], 3)
    assert np.mean(heads) > 0.9


@given(spaces)
def test_a_cosine_does_not_depend_on_its_block(vectors):
    unit = reference.unit(vectors)
    every = np.tile(np.arange(len(unit)), (len(unit), 1))
    np.testing.assert_array_equal(cosines(unit, unit), cosines_at(unit, unit, every))


@pytest.mark.parametrize(
    ("matrix", "k", "message"),
    [([[1, np.nan], [1, 2]], 1, "row 0"), ([1, 2], 1, "matrix"), ([[1], [2]], 0, "at least 1")],
)
def test_bad_matrices_are_refused(matrix, k, message):
    with pytest.raises(derivbench.InputError, match=message):
        derivbench.nearest_neighbors(matrix, k)


def test_threads_never_exceed_the_cpus():
    script = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
    script += "from derivbench.compute import cpus; print(cpus.usable(64))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"1"
    assert cpus.usable(10_000) <= os.cpu_count()
