"""A user's methods and scalings: all code behind them counts, and mistakes are named."""

import pytest
from projects import run_here

import derivbench
import toy as toys
from derivbench import InputError
from derivbench.methods import method
from derivbench.search.scalings import Affine, scaling

HEAD = "from derivbench.methods import method\n"
BODY = "    return test.base + size * (train.derived - train.base).mean(axis=0)\n"
MARK = "@method('mine')\ndef mine(train, test):\n"
WAYS = {
    "helper": (f"from deep import size\n{MARK}", "deep.py"),
    "helper of a helper": (f"from between import size\n{MARK}", "deep.py"),
    "imported late": (f"{MARK}    from deep import size\n", "deep.py"),
    "in a package": (f"from pack.outer import size\n{MARK}", "pack/deep.py"),
    "by name": (f"size = __import__('de' + 'ep').size\n{MARK}", "deep.py"),
    "data": (f"size = int(open('size.txt').read()[-1])\n{MARK}", "size.txt"),
}


@pytest.mark.parametrize(("source", "edited"), WAYS.values(), ids=WAYS)
def test_an_edit_behind_a_method_reruns_it(tmp_path, source, edited):
    run = {"methods": ["baseline", "avgadd", "mine"], "scalings": ["none"]}
    folder = toys.project(tmp_path, modules=["mine.py"], run=run)
    (folder / "mine.py").write_text(HEAD + source + BODY)
    (folder / "between.py").write_text("from deep import size")
    (folder / "pack").mkdir()
    (folder / "pack/outer.py").write_text("from .deep import size")
    for size, twin in enumerate(["baseline", "avgadd"]):
        (folder / edited).write_text(f"size = {size}")
        run_here(folder)
        ranks = toys.predictions(folder / "results").groupby("method")["rank"].agg(list)
        assert ranks["mine"] == ranks[twin] and ranks["baseline"] != ranks["avgadd"]


def test_a_scaling_from_a_module_or_as_a_function(tmp_path, toy):
    (tmp_path / "mine.py").write_text(
        "from derivbench.search.scalings import Affine, mean_distance, scaling\n"
        "@scaling('again<k>')\n"
        "def again(space):\n"
        "    return Affine(divisor=mean_distance(space.neighbors) ** 0.5)\n"
    )

    @scaling("flat")
    def flat(space):
        return Affine(divisor=2.0)

    scalings = ["none", flat, "ls4", "again4"]
    found = derivbench.evaluate(
        toy.frame, toy.pairs, "avgadd", scalings, modules=[tmp_path / "mine.py"]
    )
    ranks = found.predictions.groupby("scaling")["rank"].agg(list)
    assert ranks["flat"] == ranks["none"] != ranks["ls4"] == ranks["again4"]


def marked(name):
    return method(name)(lambda train, test, k=1: test.base)


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ([marked("mine"), marked("mine")], "'mine' is taken twice"),
        ([marked("avgadd")], "'avgadd' is taken twice"),
        ([marked("bestadd7")], "'bestadd7' is taken twice"),
        (["avgadd", marked("mine<k>")], "mine<k> would not be run.*'mine5'"),
        ([len], "not a method's name"),
    ],
)
def test_a_function_is_run_or_refused(toy, methods, message):
    with pytest.raises(InputError, match=message):
        derivbench.evaluate(toy.frame, toy.pairs, methods)
