from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import skew

import reference
from derivbench import nearest_neighbors
from derivbench.search import hubness
from derivbench.search.scalings import Scalings
from derivbench.spaces.space import Geometry


class Numbered(SimpleNamespace):
    def __len__(self):
        return len(self.geometry.unit)

    def labels(self, rows):
        return list(rows)


@pytest.mark.parametrize(
    ("few", "scaled", "names"),
    [(240, False, ["none", "ls15"]), (239, False, ["none"]), (239, True, ["none", "ls15"])],
)
def test_hubness_is_exact_or_left_out(few, scaled, names, monkeypatch):
    monkeypatch.setattr(hubness, "FEW", few)
    rows = reference.unit(np.random.default_rng(0).standard_normal((240, 30)) + 0.5)
    space = Numbered(geometry=Geometry(rows.astype("f"), np.ones(240), np.zeros(240, np.int8)))
    scalings = [Scalings()[name] for name in ("none", "ls15")]
    records = hubness.measure(space, nearest_neighbors(rows, 15), scalings, scaled=scaled)
    assert [record["scaling"] for record in records] == names
    for record in records:
        distances = reference.scaler(record["scaling"], rows)
        orders = [np.argsort(distances(row)) for row in rows]
        lists = [order[order != query][:10] for query, order in enumerate(orders)]
        counts = np.bincount(np.ravel(lists), minlength=240)
        excess = (counts - counts.mean()).clip(min=0)
        assert (record["queries"], record["estimate"]) == (240, False)
        assert record["skewness"] == pytest.approx(skew(counts))
        assert record["antihubs"] == pytest.approx((counts == 0).mean())
        assert record["robin_hood"] == pytest.approx(excess.sum() / counts.sum())
        assert record["hubs"][0] == counts.argmax()
