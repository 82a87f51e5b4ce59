"""Our scalings against kiez's, which pins an old NumPy and so lives in an environment of its own.

python3.10 -m venv kiez-env && kiez-env/bin/pip install kiez
KIEZ_PYTHON=kiez-env/bin/python .venv/bin/pytest tests/compare_kiez.py
"""

import os
import subprocess

import numpy as np
import pytest

import reference
from derivbench.search import neighbors, scalings
from derivbench.search.searcher import Questions, Searcher
from derivbench.spaces.space import Geometry

THEIRS = """
import sys
import numpy as np
from kiez import Kiez
from kiez.neighbors import SklearnNN

folder, name, options, metric, k = sys.argv[1:]
given = np.load(folder + "/in.npz")
search = SklearnNN(n_candidates=int(k), metric=metric, algorithm="brute")
kiez = Kiez(algorithm=search, hubness=name, hubness_kwargs=eval(options))
hubness = kiez.fit(given["rows"]).hubness
# kiez would fit on lists between the two sets; it gets those among the candidates.
distances, indices = search.target_index.kneighbors()
hubness._fit(distances, indices, given["rows"], given["rows"])
distances, indices = search.target_index.kneighbors(given["queries"], len(given["rows"]))
scaled, indices = hubness.transform(distances, indices, given["queries"])
np.save(folder + "/out.npy", np.take_along_axis(indices, np.argsort(scaled, axis=1), axis=1))
"""


@pytest.mark.parametrize(
    ("ours", "theirs", "options", "metric", "k"),
    [
        ("ls15", "LocalScaling", {"method": "nicdm"}, "cosine", 15),
        ("classic7", "LocalScaling", {"method": "standard"}, "cosine", 7),
        ("csls10", "CSLS", {}, "cosine", 10),
        ("dsl5", "DisSimLocal", {}, "sqeuclidean", 5),
        ("mp", "MutualProximity", {"method": "normal"}, "cosine", 299),
    ],
)
def test_the_same_order_as_kiez(tmp_path, ours, theirs, options, metric, k):
    random = np.random.default_rng(0)
    rows, queries = (reference.unit(random.standard_normal((n, 12)) + 0.4) for n in (300, 40))
    np.savez(tmp_path / "in", rows=rows, queries=queries)
    arguments = [tmp_path, theirs, repr(options), metric, str(k)]
    subprocess.run([os.environ["KIEZ_PYTHON"], "-c", THEIRS, *arguments], check=True)
    geometry = Geometry(rows.astype(np.float32), np.ones(300), np.zeros(300, np.int8))
    table = neighbors.nearest_neighbors(geometry.unit, 15, 1)
    searcher = Searcher(geometry, table, [scalings.Scalings()[ours]], 1)
    asked = Questions(0, queries, np.full(40, -1), np.full((40, 1), -1))
    found = searcher.screened(asked, 50) or searcher.densely(asked, [ours], 50)
    np.testing.assert_array_equal(found[ours].rows, np.load(tmp_path / "out.npy")[:, :50])
