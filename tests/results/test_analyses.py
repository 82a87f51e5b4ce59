"""Frequency, errors and offsets, against values that are planted or plainly computed."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import planted
import reference
import toy as toys
from derivbench import evaluate
from derivbench.evaluation import frequency, offsets
from derivbench.evaluation.errors import KINDS, Classifier, Pair
from derivbench.results import claims
from planted import dataset, hits


def test_scores_by_band_of_frequency(tmp_path):
    """Only frequent bases are hits. The answers' counts run the other way, and two are unknown."""
    bases, answers = np.arange(1, 41), np.r_[0, 0, np.arange(38, 0, -1)]
    pairs = dataset({"avgadd none": hits(15, 40, start=25)})
    table = planted.results(tmp_path, {"d": pairs}, {"d": (bases, answers)}).frequency
    assert table[["word", "band", "least", "most", "pairs", "recall@5"]].to_numpy().tolist() == [
        ["base", 1, 1, 10, 10, 0],
        ["base", 2, 11, 20, 10, 0],
        ["base", 3, 21, 30, 10, 0.5],
        ["base", 4, 31, 40, 10, 1],
        ["answer", 1, 1, 10, 10, 1],
        ["answer", 2, 11, 19, 9, pytest.approx(5 / 9)],
        ["answer", 3, 20, 29, 10, 0],
        ["answer", 4, 30, 38, 9, 0],
    ]
    assert set(table["source"]) == {"counts"}


def test_row_order_counts_only_where_it_is_said_to_follow_frequency(toy):
    assert evaluate(toy.frame, toy.pairs, "avgadd", "none").frequency.empty
    results = evaluate(toy.frame, toy.pairs, "avgadd", "none", space={"frequency_order": True})
    places = results.predictions["derived"].map(toy.row_of) + 1
    last_quarter = results.predictions["rank"][places > places.quantile(0.75)]
    rarest = results.frequency.query("word == 'answer' and band == 1").iloc[0]
    assert (rarest["source"], rarest["most"]) == ("row_order", places.max())
    assert rarest["mrr"] == pytest.approx((1 / last_quarter).mean())


@pytest.mark.parametrize(("handicap", "verdict"), [(0, "not significant"), (0.3, "holds")])
def test_matching_tells_rare_verbs_from_hard_ones(tmp_path, handicap, verdict):
    random, datasets, counts = np.random.default_rng(0), {}, {}
    for name, share_rare, loss in (("pv", 0.8, handicap), ("k", 0.2, 0)):
        rare = random.random(600) < share_rare
        found = random.random(600) < np.where(rare, 0.3, 0.9) - loss
        datasets[name] = dataset({"bestadd5 ls15": np.where(found, 1, 99)}, f"{name}-")
        counts[name] = np.full(600, 5000), np.where(rare, 9, 900)
    found = {c["claim"]: c for c in planted.results(tmp_path, datasets, counts).run.claims}
    assert found[claims.HARDER]["verdict"] == "holds"
    assert found[claims.HARDER_MATCHED]["verdict"] == verdict
    assert found[claims.HARDER_MATCHED]["difference"] == pytest.approx(handicap, abs=0.08)


def test_matched_pairs_are_as_many_as_can_be_and_alike_in_both_words():
    random = np.random.default_rng(1)
    counts = random.integers(0, 200, 300)
    sides = random.integers(300, size=(150, 2)), random.integers(300, size=(90, 2))
    chosen = frequency.matched(frequency.Frequencies("counts", counts), *sides, seed=0)

    def cells(rows):
        octaves = [tuple(int(n).bit_length() for n in counts[pair]) for pair in rows]
        return pd.Series([cell for cell in octaves if 0 not in cell]).value_counts()

    most = pd.concat(map(cells, sides), axis=1).dropna().min(axis=1).to_dict()
    for rows, places in zip(sides, chosen, strict=True):
        assert cells(rows[places]).to_dict() == most and len(set(places)) == sum(most.values())


GERMAN = [
    Pair("dVV", "lachen", "anlachen", 0, 0),
    Pair("dVV", "geben", "angeben", 1, 1),
    Pair("dVV", "sehen", "ansehen", 0, 2),
    Pair("-in", "lehrer", "lehrerin", 0, 3),
    Pair("dim", "affe", "äffchen", 1, 4),
    Pair("other", "geben", "gabe", 1, 1),
]


@pytest.mark.parametrize("language", ["de", ""])
@pytest.mark.parametrize(
    ("pair", "word", "kind"),
    [
        (0, "lachen", "base_variant"),
        (0, "lachte", "base_variant"),
        (0, "anlacht", "answer_variant"),
        (3, "lehrern", "base_variant"),
        (3, "lehrerinnen", "answer_variant"),
        (0, "auslachen", "family"),
        (1, "gabe", "family"),
        (0, "angeben", "training_answer"),
        (0, "ansehen", "right_affix"),  # it is tested in the same fold
        (0, "angrinsen", "right_affix"),
        (4, "kätzchen", "right_affix"),
        (0, "grinsen", "other"),
    ],
)
def test_kinds_of_wrong_answers(language, pair, word, kind):
    assert Classifier(GERMAN, language).kind(GERMAN[pair], word) == kind


def test_a_dictionary_knows_forms_that_endings_do_not_show():
    assert Classifier(GERMAN, "de").kind(GERMAN[2], "sah") == "base_variant"
    assert Classifier(GERMAN, "").kind(GERMAN[2], "sah") == "other"


def test_errors_are_counted_as_from_the_predictions():
    toy = toys.make(bases=60, noise=1.3, dimensions=10)
    frame = toy.frame
    for word in toy.pairs["base"][:20]:
        frame.loc[word.upper()] = frame.loc[word] + 0.01
    for word in toy.pairs["derived"][20:40]:
        frame.loc[f"{word}s"] = frame.loc[word]  # a tie, which counts against the answer
    frame.loc["central"] = frame.loc[toy.pairs["derived"][:60]].mean()
    results = evaluate(frame, toy.pairs, "baseline,avgadd,centroid")
    counted = results.errors.set_index(["method", "scaling", "kind"]).sort_index()
    for key, rows in results.predictions.groupby(["method", "scaling"]):
        lists = rows["neighbors"].explode().value_counts()
        hubs = lists.index[lists >= max(10, 5 * lists.sum() / (len(frame) - 1))]
        kinds = []
        for row in rows.query("rank > 1").itertuples():
            word = next(word for word in row.neighbors if word != row.derived)
            trained = rows[(rows["pattern"] == row.pattern) & (rows["fold"] != row.fold)]
            relatives = {row.base + "ly", "an" + row.base, "an" + row.base + "s"}
            checks = [
                word.lower() == row.base,
                word == row.derived + "s",
                word in relatives,
                word in set(trained["derived"]),
                word.startswith("an") if row.pattern == "an-" else word.endswith("ly"),
                word in hubs,
                True,
            ]
            kinds.append(list(KINDS)[checks.index(True)])
        shares = pd.Series(kinds).value_counts(normalize=True).to_dict()
        assert counted.loc[key].query("pairs > 0")["share"].to_dict() == pytest.approx(shares)
    assert results.errors.groupby("kind")["pairs"].sum().min() > 0


def cosines_of(offsets):
    return [a @ b for a, b in combinations(reference.unit(offsets), 2)]


def test_offsets_against_their_plain_definition(toy):
    rows, random = reference.unit(toy.vectors), np.random.default_rng(0)
    for found in evaluate(toy.frame, toy.pairs, "baseline", "none").offsets.itertuples():
        pairs = toy.pairs[toy.pairs["pattern"] == found.pattern]
        bases, derived = (rows[pairs[side].map(toy.row_of)] for side in ("base", "derived"))
        true, areas = cosines_of(derived - bases), []
        while len(areas) < 50:
            order = random.permutation(len(pairs))
            if (order != np.arange(len(pairs))).all():
                false = cosines_of(derived[order] - bases)
                areas.append(roc_auc_score([1] * len(true) + [0] * len(false), true + false))
        assert found.concentration == pytest.approx(np.mean(true))
        assert found.consistency == pytest.approx(np.mean(areas), abs=0.01)


def test_two_clusters_are_concentrated_but_not_consistent():
    random = np.random.default_rng(0)
    bases, derived = random.standard_normal((2, 300, 40)) + 2 * random.standard_normal((2, 1, 40))
    assert offsets.concentration(bases, derived) > 0.7
    assert offsets.consistency(bases, derived, random) == pytest.approx(0.5, abs=0.05)
    assert offsets.consistency(bases, bases + derived[0], random) > 0.99
