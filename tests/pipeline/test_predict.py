import json

import numpy as np
import pytest

import derivbench
import reference
import toy as toys
from toy import call

ASK = ("derivbench", "predict", "--dataset", "pairs")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Prepared by `predict` itself."""
    folder = toys.project(tmp_path_factory.mktemp("project"))
    assert "to be prepared" in call(folder, "derivbench", "list")
    assert "Preparing toy" in call(folder, *ASK, "other1", "--pattern=an-")
    return folder


@pytest.mark.parametrize("word", ["other1", "bäse3"])
def test_predictions_leave_the_own_family_out(folder, toy, word, monkeypatch):
    monkeypatch.chdir(folder)
    found, rows = derivbench.predict(word, "an-", "pairs", top=4), reference.unit(toy.vectors)
    train = toy.pairs[(toy.pairs["pattern"] == "an-") & (toy.pairs["base"] != word)]
    bases, derived = (rows[train[column].map(toy.row_of)] for column in ("base", "derived"))
    base = rows[toy.row_of[word]]
    keys = reference.scaler("ls15", rows)(reference.prediction("bestadd5", base, bases, derived))
    best = [toy.words[row] for row in np.argsort(keys) if toy.words[row] != word]
    assert [p["word"] for p in found["predictions"]] == best[:4]
    assert found["exemplars"] == train.iloc[np.argsort(-bases @ base)[:5]].to_dict("records")
    known = word == "bäse3"
    assert {pair["derived"] for pair in found["left_out"]} == (
        {"anbäse3", "bäse3ly"} if known else set()
    )
    assert found["answers"] == [{"word": "anbäse3", "rank": best.index("anbäse3") + 1}] * known


def test_the_command_line(folder):
    output = call(folder, *ASK, "bäse3", "--pattern", "-ly")
    assert "Left out of training" in output and "Preparing" not in output
    (folder / "words").write_text("bäse3\nother2\n")
    records = json.loads(
        call(folder, *ASK, "--file", "words", "--pattern=an-", "--json", "--method", "ranker")
    )
    assert [(r["base"], len(r["predictions"])) for r in records] == [("bäse3", 10), ("other2", 10)]
    assert "did you mean 'other12'" in call(folder, *ASK, "othre12", "--pattern=an-", status=2)
    assert "did you mean 'an-'" in call(folder, *ASK, "other1", "--pattern=an", status=2)
    assert "toy              xx  ready" in call(folder, "derivbench", "list")


def test_an_edited_space_is_prepared_again(tmp_path):
    folder = toys.project(tmp_path)
    before = call(folder, *ASK, "other1", "--pattern=an-", "--scaling=none")
    toys.make(seed=5).write(folder / "data")
    after = call(folder, *ASK, "other1", "--pattern=an-", "--scaling=none")
    assert "Preparing" in after and after != before


def test_each_of_several_answers_gets_its_rank(tmp_path, toy, monkeypatch):
    toy.pairs.loc[0, "derived"] = "anbäse0/other7"
    monkeypatch.chdir(toys.project(tmp_path, toy))
    found = derivbench.predict("bäse0", "an-", "pairs", scaling="none", top=1000)
    order = [prediction["word"] for prediction in found["predictions"]]
    expected = [{"word": word, "rank": order.index(word) + 1} for word in ("anbäse0", "other7")]
    assert found["answers"] == expected


def test_catalogue_names_and_loading_a_space(folder, toy, monkeypatch):
    monkeypatch.chdir(folder)
    for _ in range(2):  # the second time, a folder has the space's name
        by_name = derivbench.evaluate("toy", "pairs", "avgadd", "none", out="toy", report=False)
    by_path = derivbench.evaluate("data/toy.vec", "data/toy.tsv", "avgadd", "none")
    assert list(by_name.predictions["rank"]) == list(by_path.predictions["rank"])
    for given in ("toy", folder / "data/toy.vec"):
        space = derivbench.load_space(given)
        assert space.words == toy.words
        np.testing.assert_allclose(space.vectors, toy.vectors, rtol=1e-6)
    with pytest.raises(derivbench.InputError, match=r"no such file.*did you mean 'toy'"):
        derivbench.load_space("tyo")
