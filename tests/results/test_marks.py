"""The marks and verdicts, on ranks for which they are known."""

import numpy as np
import pytest
from scipy.stats import binomtest

import planted
from derivbench.evaluation.permutation import holm
from derivbench.results import claims
from planted import dataset, hits

# Each system's hits include those of the weaker ones, so a lead of n has p = 2 / 2ⁿ.
LADDER = {
    "baseline none": 10, "baseline ls15": 10,
    "avgadd none": 40, "avgadd ls15": 42,
    "scaledadd none": 62, "scaledadd ls15": 45,
    "bestadd5 none": 60, "bestadd5 ls15": 78,
    "ranker none": 98, "ranker ls15": 80,
}  # fmt: skip


def ladder(folder, **settings):
    ranks = {key: hits(count, 100) for key, count in LADDER.items()}
    return planted.results(folder, {"d": dataset(ranks)}, **settings)


def cells(results):
    rows = [line.split("|")[1:-1] for line in repr(results).splitlines() if line.startswith("|")]
    return {row[0].strip(): row[1].strip() for row in rows}


def verdicts(results, claim):
    return [record for record in results.run.claims if record["claim"] == claim]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return ladder(tmp_path_factory.mktemp("ladder"))


def test_the_main_table_marks_what_is_significant_and_nothing_else(results):
    assert [cells(results)[method] for method in results.run.methods] == [
        "10.0 (+0.0)",  # significantly worse earns no mark
        "40.0 (+2.0)",
        "62.0† (-17.0*)",
        "60.0† (+18.0*)",
        "98.0‡ (-18.0*)",
    ]
    latex = (results.folder / "tables/main.tex").read_text()
    assert r"ranker & 98.0$^\ddagger$ (-18.0{*})" in latex


def test_a_scaled_method_is_marked_against_avgadd_under_that_scaling(results):
    lines = (results.folder / "tables/all.md").read_text().splitlines()
    rows = [[cell.strip() for cell in line.split("|")[2:5]] for line in lines[2:12]]
    scaled = {method: score for method, scaling, score in rows if scaling == "ls15"}
    assert list(scaled.values()) == ["10.0", "42.0", "45.0", "78.0†", "80.0†"]


def test_a_lead_that_the_correction_removes_is_not_marked(tmp_path):
    counts = {"baseline none": 40, "avgadd none": 40, "ridge none": 46}
    results = planted.results(
        tmp_path, {"d": dataset({k: hits(n, 100) for k, n in counts.items()})}
    )
    test = results.significance.iloc[-1]
    assert (test["p"], test["p_holm"]) == (1 / 32, 3 / 32)
    assert cells(results)["ridge"] == "46.0"


def test_the_tests_are_of_the_scores_and_corrected_together(results):
    tests = results.significance
    for test in tests.itertuples():
        lead = LADDER[f"{test.method} {test.scaling}"]
        lead -= LADDER[f"{test.other_method} {test.other_scaling}"]
        assert test.difference == pytest.approx(lead / 100)
        assert test.p == pytest.approx(min(2 / 2 ** abs(lead), 1), abs=2e-4)
    assert tests["p_holm"].tolist() == pytest.approx(holm(tests["p"].to_numpy()), abs=1e-9)


def test_the_paired_claims(results):
    found = [
        (record["verdict"], record["score"], record["other_score"])
        for claim in (claims.RESTRICTING, claims.SCALING, claims.AGAINST_LONGER)
        for record in verdicts(results, claim)
    ]
    assert found == [("holds", 0.6, 0.4), ("holds", 0.78, 0.6), ("not significant", 0.6, 0.62)]
    assert verdicts(results, claims.HARDER)[0]["verdict"] == "not tested"


@pytest.mark.parametrize(
    ("verb_hits", "verdict"), [(40, "holds"), (96, "not significant"), (160, "reversed")]
)
def test_the_particle_verb_verdict(tmp_path, verb_hits, verdict):
    """The other dataset scores 50 without an-, which both have, and 25 with it."""
    verbs = dataset({"bestadd5 ls15": hits(verb_hits, 200)}, "an-")
    others = dataset({"bestadd5 ls15": hits(100, 400)}, ["un-"] * 200 + ["an-"] * 200)
    (claim,) = verdicts(planted.results(tmp_path, {"pv": verbs, "k": others}), claims.HARDER)
    assert (claim["verdict"], claim["on"]) == (verdict, "pv and k")
    assert claim["difference"] == pytest.approx(0.5 - verb_hits / 200)
    assert claim["p"] == pytest.approx(0.72 if verb_hits == 96 else 2 / 2001, rel=0.1)
    assert "without an-" in claim["note"]


@pytest.mark.parametrize(
    ("change", "note"), [({"reverse": True}, "its base: k."), ({"protocol": "vecto"}, "apart: k.")]
)
def test_another_task_is_named_and_decides_no_claim_about_verbs(tmp_path, change, note):
    datasets = {name: dataset({"bestadd5 ls15": hits(5, 20)}, name) for name in ("pv", "k")}
    results = planted.results(tmp_path, datasets, changed={"k": change})
    assert note in repr(results)
    assert verdicts(results, claims.HARDER)[0]["verdict"] == "not tested"


@pytest.mark.parametrize(
    ("headline", "bestadd5", "legend"),
    [
        ("recall@99", "100.0 (+0.0)", "Recall@99 in percent, averaged over patterns"),
        ("micro_mrr", "60.4† (+17.8*)", "MRR in percent, over all pairs"),
    ],
)
def test_any_metric_is_the_headline(tmp_path, headline, bestadd5, legend):
    results = ladder(tmp_path, headline=headline)
    assert cells(results)["bestadd5"] == bestadd5 and legend in repr(results)
    verdict = verdicts(results, claims.RESTRICTING)[0]["verdict"]
    assert verdict == ("holds" if "†" in bestadd5 else "not significant")
    assert f"{headline}_low" in results.scores
    assert results.run.metric.measure in results.patterns


def test_a_lower_median_rank_is_the_better_one(tmp_path):
    ranks = {"avgadd none": np.arange(31, 62), "bestadd5 none": np.arange(1, 32)}
    ranks["baseline none"] = np.arange(61, 92)
    results = planted.results(tmp_path, {"d": dataset(ranks)}, headline="median_rank")
    assert [cells(results)[method] for method in results.run.methods] == ["46.0", "16.0†", "76.0"]
    assert verdicts(results, claims.RESTRICTING)[0]["verdict"] == "holds"


def test_a_pattern_is_tested_by_itself(tmp_path):
    ranks = {"avgadd none": np.r_[hits(5, 30), hits(9, 30)]}
    ranks["ridge none"] = np.r_[hits(17, 30), hits(8, 30, start=4)]
    results = planted.results(tmp_path, {"d": dataset(ranks, ["-ly"] * 30 + ["un-"] * 30)})
    tests = results.pattern_tests
    assert tests[["pattern", "method", "significant"]].to_numpy().tolist() == [
        ["-ly", "ridge", True],
        ["un-", "ridge", False],
    ]
    assert tests["difference"].tolist() == pytest.approx([12 / 30, -1 / 30])
    assert tests["p"].tolist() == pytest.approx([binomtest(12, 12).pvalue, binomtest(3, 7).pvalue])
    easiest = results.patterns.set_index(["pattern", "method"]).loc["-ly", "ridge"]
    ends = easiest[["recall@5_low", "recall@5", "recall@5_high"]].tolist()
    assert ends == pytest.approx([0.39, 17 / 30, 0.74], abs=0.03)
