"""Families, several answers, and the reversed task."""

import numpy as np
import pandas as pd
import pytest

from derivbench import InputError
from derivbench.config.datasets import FoldSettings, PairSettings
from derivbench.config.spaces import VectorSettings
from derivbench.datasets.filtering import prepare
from derivbench.datasets.reading import read_pairs
from derivbench.spaces.readers.chunk import Chunk
from derivbench.spaces.store import store

PLAIN = [("un-", f"a{n}", f"una{n}") for n in range(20)]


def prepared(tmp_path, rows, words=None, space=None, **settings):
    words = words or list(dict.fromkeys(word for _, *pair in rows for word in pair))
    chunk = Chunk(words, np.random.default_rng(0).standard_normal((len(words), 4)))
    stored = store([chunk], tmp_path / "space", VectorSettings.parse(space or {}), "v")
    wanted = PairSettings.parse(settings)
    listed = read_pairs(pd.DataFrame(rows, columns=["pattern", "base", "derived"]), wanted)
    return prepare(listed, stored, wanted, FoldSettings(), "p")


@pytest.mark.parametrize(
    ("one", "other", "tagged"),
    [
        ("lachen{}", "Lachen{}", False),
        ("ışık{}", "Işık{}", False),
        ("iş{}", "İş{}", False),
        ("fuß{}", "FUSS{}", False),
        ("x{}_N", "x{}_V", True),
        ("x{}_odd", "X{}_other", True),
        ("x{}_NOUN", "X{}_PROPN", False),
        ("x{}_Nn", "x{}_V", False),
        ("x{}|NOUN", "x{}|VERB", False),
        ("x{}-n", "x{}-v", False),
    ],
)
def test_twins_by_case_or_tag_are_one_family(tmp_path, one, other, tagged):
    rows = [
        ("un-", form.format(n), f"derived{n}{side}")
        for n in range(20)
        for form, side in ((one, "a"), (other, "b"))
    ]
    pairs = prepared(tmp_path, rows, space={"tagged": tagged}, tagged=tagged)
    twins = pairs.groupby(pairs["derived"].str[:-1])
    assert pairs["family"].nunique() == 20
    assert (twins["fold"].nunique() == 1).all() and pairs["fold"].nunique() == 10


def test_phrases_are_not_taken_for_tagged_words(tmp_path):
    rows = [*PLAIN, ("un-", "New_York", "x"), ("un-", "new_age", "y"), ("un-", "new", "z")]
    assert prepared(tmp_path, rows)["family"].nunique() == 23


def chain(length):
    return [("re-", f"w{n}", f"w{n + 1}") for n in range(length)]


@pytest.mark.parametrize("others", [0, 1, 5])
def test_one_large_family_is_refused(tmp_path, others):
    rows = chain(55) + [("re-", base, derived) for _, base, derived in PLAIN[:others]]
    with pytest.raises(InputError, match=r"one word family.*fold_column"):
        prepared(tmp_path, rows)


def test_a_dropped_chain_no_longer_links_other_patterns(tmp_path, capsys):
    linked = [("un-", f"w{n}", f"unw{n}") for n in range(20)]
    pairs = prepared(tmp_path, chain(20) + linked)
    assert "20 of the 20 pairs of the pattern 're-' form one word family" in capsys.readouterr().err
    kept = pairs[pairs["dropped"].isna()]
    assert set(kept["pattern"]) == {"un-"} and kept["family"].nunique() == 20


def test_a_family_of_over_half_is_scored_with_a_warning(tmp_path, capsys):
    rows = chain(30) + [("re-", base, derived) for _, base, derived in PLAIN]
    assert prepared(tmp_path, rows)["dropped"].isna().all()
    assert "30 of the 50 pairs" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("cell", "separator", "expected"),
    [
        ("Lehrer/in", None, []),
        ("Lehrer/-in", None, []),
        ("Lehrer/innen", None, []),
        ("Lehrer/Lehrerin", None, ["Lehrer", "Lehrerin"]),
        ("absent / Lehrerin", None, ["Lehrerin"]),
        ("km/h", None, ["km/h"]),
        ("km/h", "/", ["km", "h"]),
        ("km/h", "|", ["km/h"]),
        ("Lehrer/in", "/", ["Lehrer", "in"]),
        ("Lehrer/Lehrerin", "", []),
        ("Lehrerin|Lehrer", "|", ["Lehrerin", "Lehrer"]),
    ],
)
def test_a_slash_separates_answers_but_not_endings(tmp_path, cell, separator, expected):
    words = ["lehren", "Lehrer", "Lehrerin", "in", "innen", "km", "h", "km/h"]
    words += [word for _, *pair in PLAIN for word in pair]
    pairs = prepared(tmp_path, [*PLAIN, ("un-", "lehren", cell)], words, answer_separator=separator)
    (rows,) = pairs.loc[pairs["base"] == "lehren", "answer_rows"]
    assert [words[row] for row in rows] == expected


@pytest.mark.parametrize(("others", "expected"), [(9, ["black/green"]), (10, ["black", "green"])])
def test_a_list_of_several_answers_is_split_whatever_the_space_has(tmp_path, others, expected):
    listed = [("un-", f"base{n}", f"first{n}/second{n}") for n in range(others)]
    words = [
        "board",
        "black",
        "green",
        "black/green",
        *(word for _, *pair in PLAIN for word in pair),
    ]
    words += [f"{word}{n}" for word in ("base", "first", "second") for n in range(others)]
    pairs = prepared(tmp_path, [*PLAIN, *listed, ("un-", "board", "black/green")], words)
    (rows,) = pairs.loc[pairs["base"] == "board", "answer_rows"]
    assert [words[row] for row in rows] == expected


def test_reverse_asks_for_the_base_in_the_same_folds(tmp_path):
    forwards = prepared(tmp_path, PLAIN)
    backwards = prepared(tmp_path, PLAIN, reverse=True)
    assert backwards["base"].tolist() == forwards["derived"].tolist()
    assert backwards["answer_rows"].tolist() == [[row] for row in forwards["base_row"]]
    assert backwards["fold"].tolist() == forwards["fold"].tolist()


def test_reverse_starts_from_each_of_several_answers(tmp_path):
    words = ["b", "c", "d", *(word for _, *pair in PLAIN for word in pair)]
    pairs = prepared(tmp_path, [*PLAIN, ("un-", "b", "c/d")], words, reverse=True)
    both = pairs[pairs["derived"] == "b"]
    assert both["base"].tolist() == ["c", "d"] and both["family"].nunique() == 1
