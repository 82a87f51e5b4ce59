"""What users stored with a released version must open whole in this one."""

import pytest

from derivbench.config import project as config
from derivbench.pipeline.plan.project import Plan
from derivbench.results.folder import Results
from toy import REPOSITORY

STORED = REPOSITORY / "tests/stored/1"


def test_a_configuration_in_format_1():
    plan = Plan(config.load(config.read_yaml(STORED / "config.yaml")))
    assert len(plan.experiments) == 8 and (plan.run.folds, str(plan.results)) == (5, "out")
    assert plan.run.methods == ["baseline", "bestadd7", "3cosmul", "ranker", "theirs"]
    assert plan.config.spaces["my-vectors"].candidates.first == 1000


def test_results_in_format_1():
    """They are of a toy space."""
    results = Results(STORED / "results")
    hits = (results.predictions["rank"] <= 5).groupby(results.predictions["scaling"], sort=False)
    assert results.scores["recall@5"].tolist() == pytest.approx(hits.mean().tolist())
    assert (len(results.predictions), len(results.patterns), len(results.hubness)) == (40, 4, 2)
    assert results.run.spaces["vectors"]["rows"] == 50
