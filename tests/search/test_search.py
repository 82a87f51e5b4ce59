import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import derivbench
import reference
from derivbench.compute import cpus
from derivbench.compute.compiled import frozen
from derivbench.search import neighbors, ranks, shards
from derivbench.search._kernel import codes, screen, simd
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
    monkeypatch.setattr(neighbors, "BLOCK", 128)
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


def assert_ranking(unit, forms, queries, top, random):
    count, size = unit.shape
    bases = random.integers(count, size=queries)
    asked = reference.unit(unit[bases] + 0.05 * random.standard_normal((queries, size)))
    answers = (bases[:, None] + random.integers(1, count, (queries, 2))) % count
    found = ranks.Index(unit, np.arange(count), forms, 2).search(asked, bases, answers, top)
    for at, form in enumerate(forms):
        for n, query in enumerate(asked):
            keys = np.maximum(1 - reference.cosines(unit, query), 0) / form.divisor + form.offset
            order = np.argsort(keys, kind="stable")
            assert found.ranks[at, n] == reference.rank(keys, bases[n], answers[n])
            assert found.rows[at, n].tolist() == order[order != bases[n]][:top].tolist()


@pytest.mark.parametrize(("queries", "top"), [(5, 6), (90, 6), (30, 40)])
@pytest.mark.parametrize("kind", KINDS)
def test_ranks_and_top_lists_over_many_blocks(kind, queries, top, monkeypatch):
    monkeypatch.setattr(ranks, "BLOCK", 256)
    random = np.random.default_rng(2)
    forms = [
        Affine(),
        Affine(random.uniform(0.3, 1, 3000)),
        Affine(10 ** random.uniform(-3, 0, 3000)),
        Affine(offset=random.uniform(-0.2, 0.2, 3000)),
    ]
    assert_ranking(reference.unit(awkward(kind, 3000, 40, 2)), forms, queries, top, random)


def test_a_sample_that_misleads_changes_no_list():
    """The sampled rows are the only good ones, so every list falls short of its bar at first."""
    random = np.random.default_rng(3)
    vectors = random.standard_normal((3000, 20))
    vectors[:, 0] = np.where(np.arange(3000) % ranks.STEP, 0, 30)
    vectors[:, 1] = 30
    assert_ranking(reference.unit(vectors), [Affine()], 300, 60, random)


@pytest.mark.skipif(not simd.INT8_LANES, reason="this CPU has no int8 dot product")
@pytest.mark.parametrize("fine", [False, True])
@given(
    st.sampled_from(KINDS),
    st.sampled_from([1, 2, 3, 5, 17, 53, 300, 1024, 4096]),
    st.integers(0, 99),
)
def test_integer_bounds_enclose_every_cosine(fine, kind, size, seed):
    assert screen.int8_works()
    unit, rows = reference.unit(awkward(kind, 64, size, seed)), np.arange(64)
    matrix = frozen(unit, np.float32)
    frame = codes.frame_of(matrix, rows)
    left, right = (
        codes.encode_finely(matrix, rows, slice(0, 64), frame, right=side)
        if fine
        else codes.encode(matrix, rows, frame, right=side)
        for side in (False, True)
    )
    tile = screen.Tile(0, 64, 0, 64, screen.NO_PRODUCT)
    hits, gates = screen.room(64), np.full(64, -np.inf, np.float32)
    assert screen.passing(left, right, tile, 0, 64, matrix, gates, gates, hits) == 64 * 64
    excess = hits.upper.reshape(64, 64) - unit @ unit.T
    assert (excess >= 0).all()
    assert (excess <= 2 * (left.radius[:64, None] + right.radius[:64])).all()


def test_a_saturating_product_turns_int8_off(monkeypatch):
    honest = screen.passing

    def saturating(*arguments):
        count = honest(*arguments)
        arguments[-1].upper[:count] *= 0.5
        return count

    monkeypatch.setattr(screen, "passing", saturating)
    assert not screen.int8_works.__wrapped__()


@pytest.mark.skipif(not simd.INT8_LANES, reason="needs an x86 CPU that can pose as older ones")
@pytest.mark.parametrize(
    ("extras", "lanes"), [("", 0), ("avxvnni", 8), ("avx512f avx512bw avx512vl avx512vnni", 16)]
)
def test_other_cpus_give_the_same_bits(extras, lanes, tmp_path):
    if not all(map(simd.llvm.get_host_cpu_features().get, extras.split())):
        pytest.skip(f"this CPU has no {extras}")
    features = ",".join(f"+{name}" for name in ["avx2", "fma", *extras.split()])
    script = f"""
import pickle, test_search
from derivbench.search._kernel import screen, simd
assert simd.INT8_LANES == {lanes} and screen.int8_works() == {bool(lanes)} and not simd.PAIRED
with open("out", "wb") as file:
    pickle.dump(test_search.every_search(), file)
"""
    posing = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": features}
    posing["PYTHONPATH"] = str(Path(__file__).parent)
    subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | posing, check=True
    )
    np.testing.assert_equal(pickle.loads((tmp_path / "out").read_bytes()), every_search())


def every_search():
    """int8 decides the first space, and the second needs int16 and float32."""
    found, rows = [], np.arange(2500)
    for kind in ("random", "huge"):
        unit = reference.unit(awkward(kind, 2500, 37, 3))
        index = ranks.Index(unit, rows, [Affine(), Affine(1 + rows / 2500)], 2)
        found += derivbench.nearest_neighbors(unit, 5)
        found += index.search(unit[:99], rows[:99], rows[-99:, None], 5)
    return found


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


def test_kernels_are_cached_outside_the_package(tmp_path):
    script = "import numpy; from derivbench.spaces import unit; unit.to_unit(numpy.eye(2)); "
    script += "print(len(unit._scale.stats.cache_hits))"
    own = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    hits = [subprocess.check_output([sys.executable, "-c", script], env=own) for _ in range(2)]
    assert list(map(int, hits)) == [0, 1] and list(tmp_path.rglob("*.nbi"))


def test_threads_never_exceed_the_cpus():
    script = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
    script += "from derivbench import cpus; print(cpus.usable(64))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"1"
    assert cpus.usable(10_000) <= os.cpu_count()
