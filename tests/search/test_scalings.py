"""What every scaling must pass, and how users add their own."""

import subprocess
import sys
from types import ModuleType

import numpy as np
import pytest

import reference
from derivbench.config.errors import InputError
from derivbench.search import scalings, shards
from derivbench.search.neighbors import nearest_neighbors
from derivbench.search.scalings import Scalings
from derivbench.search.searcher import Questions, Searcher
from derivbench.spaces.space import Geometry
from toy import awkward

USERS = '''
import numpy as np
from derivbench.search.scalings import Affine, local_scaling, scaling

@scaling("median<k>")
def median(space):
    """By the median distance to k neighbors."""
    return Affine(divisor=np.maximum(np.median(1 - space.neighbors.cosines, axis=1), 1e-6))

@scaling("long")
def long(space):
    """Longer vectors first."""
    return Affine(offset=-0.1 * np.tanh(space.lengths).astype("float32"))
'''


def module_of(source):
    module = ModuleType("mine")
    exec(source, vars(module))
    return module


ALL = Scalings([module_of(USERS)])
NAMES = [name.replace("<k>", "4") for name in ALL.summaries]


def searcher_of(vectors, groups, scaling, folder, threads=1):
    unit = reference.unit(vectors).astype(np.float32)
    geometry = Geometry(unit, np.linalg.norm(vectors, axis=1), groups)
    shards.write_table(geometry, 15, folder / "table.npy", 1)
    table = shards.read_table(folder / "table.npy") if scaling.depth else None
    return Searcher(geometry, table, [scaling], threads)


def ranking_of(searcher, scaling, densely=False):
    bases = np.arange(30)
    unit = searcher.geometry.unit
    queries = reference.unit(unit[bases] + 0.3 * unit[bases + 30]).astype(np.float32)
    asked = Questions(0, queries, bases, bases[:, None] + 60)
    if densely:
        return searcher.densely(asked, [scaling.name], 5)[scaling.name]
    return searcher.screened(asked, 5)[scaling.name]


@pytest.mark.parametrize("kind", ["random", "duplicates"])
@pytest.mark.parametrize("name", NAMES)
def test_every_scaling_keeps_the_contract(name, kind, tmp_path):
    scaling, vectors = ALL[name], awkward(kind, 400, 20, 0)
    assert scaling.summary.endswith(".")
    groups = np.where(np.arange(400) < 300, 0, -1).astype(np.int8)
    searcher = searcher_of(vectors, groups, scaling, tmp_path)
    found = ranking_of(searcher, scaling)
    assert np.isfinite(found.keys).all() and (found.rows < 300).all()
    # The fast path gives what computing every key gives.
    np.testing.assert_equal(found, ranking_of(searcher, scaling, densely=True))
    # Neither threads nor the rows that are no candidates change anything.
    narrow = searcher_of(vectors[:300], groups[:300], scaling, tmp_path, threads=2)
    np.testing.assert_equal(found, ranking_of(narrow, scaling))


def test_the_sampled_inverted_softmax_is_near_the_full_one(monkeypatch):
    monkeypatch.setattr(scalings, "SOFTMAX_SAMPLE", 300)
    monkeypatch.setattr(scalings, "BETA", 5.0)  # so that, with so few rows, the sample matters
    unit = reference.unit(awkward("random", 1200, 40, 0))
    geometry = Geometry(unit.astype("f"), np.ones(1200), np.zeros(1200, np.int8))
    form = ALL["isf"].on(geometry, nearest_neighbors(unit, 15))
    full = np.exp(5 * unit @ unit.T).sum(axis=1)
    np.testing.assert_allclose(np.exp(5 * form.offset), full, rtol=0.15)
    assert np.mean(np.exp(5 * form.offset) / full) == pytest.approx(1, abs=0.01)


def test_a_users_scalings_are_found_by_name():
    median = ALL["median7"]
    assert (median.name, median.depth, median.module) == ("median7", 7, "mine")
    assert ALL["long"].depth == 0
    assert ALL.summaries["long"] == "Longer vectors first."
    with pytest.raises(InputError, match="median7"):
        Scalings()["median7"]
    with pytest.raises(InputError, match="over the limit"):
        ALL["median999999"]


@pytest.mark.parametrize("name", ["long", "mp", "ls<k>", "ls15", "median3"])
def test_a_name_defined_twice_is_refused(name):
    again = f"{USERS}\n@scaling({name!r})\ndef again(space): return Affine()"
    with pytest.raises(InputError, match=f"{name} is defined twice.*mine.again"):
        Scalings([module_of(again)])


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("space.lengths", "must return Affine"),
        ("Affine(divisor=space.lengths * 0)", "row 0 is not positive"),
        ("Affine(offset=space.lengths[:5])", "each of the 50 rows"),
        ("Affine(offset=space.lengths * np.nan)", "row 0 has nan as its offset"),
    ],
)
def test_a_faulty_scaling_is_named(result, message, tmp_path):
    source = f"{USERS}\n@scaling('faulty')\ndef faulty(space): return {result}"
    faulty = Scalings([module_of(source)])["faulty"]
    with pytest.raises(InputError, match=f"scaling faulty.*{message}"):
        searcher_of(awkward("random", 50, 5, 0), np.zeros(50, np.int8), faulty, tmp_path)


def test_planning_imports_nothing_slow():
    script = "import sys, derivbench.search.scalings as s; s.Scalings()['mp']; "
    script += "print({'numba', 'scipy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"
