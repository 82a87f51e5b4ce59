"""Counts, candidate lists, lemmas, and letter case."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

from derivbench import InputError
from derivbench.config.spaces import VectorSettings
from derivbench.spaces.equal import narrow
from derivbench.spaces.readers.chunk import Chunk
from derivbench.spaces.store import store
from samples import written

COUNTS = {"der": 1234567, ",": 45000, "größer": 1200, "New York": 30, '"': 7}
TABLE = pd.DataFrame({"word": list(COUNTS), "count": COUNTS.values()})


def stored(folder, words=tuple(COUNTS), **settings):
    chunk = Chunk(list(words), np.random.default_rng(0).standard_normal((len(words), 3)))
    return store([chunk], folder / "space", VectorSettings.parse(settings), "v")


def saved(tmp_path, content):
    (tmp_path / "list").write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / "list"


def lines(form):
    return "".join(form.format(*entry, n=n) for n, entry in enumerate(COUNTS.items(), 1))


FORMS = {
    "tabs": lines("{}\t{}\n"),
    "word2vec's vocabulary": lines("{} {}\n"),
    "uniq -c": lines("{1:8} {0}\n"),
    "Leipzig": lines("{n}\t{0}\t{1}\r\n"),
    "grouped": lines("{}\t{:,}\n"),
    "grouped in German": lines("{}\t{:_}\n").replace("_", "."),
    "floats": lines("{}\t{:.1f}\n"),
    "with tags": lines("{}\tNN\t{}\n"),
    "gzip": gzip.compress(lines("{}\t{}\n").encode()),
    "pandas": TABLE.to_csv(),
    "pandas' series": TABLE.set_index("word")["count"].rename(None).rename_axis(None).to_csv(),
    "title": "sep=;\nMy counts;\n;\n" + TABLE.to_csv(sep=";", index=False) + ";\n",
    "Excel": TABLE.to_csv(sep=";", index=False).encode("cp1252"),
    "SUBTLEX": TABLE.assign(Lg10WF=2.5).rename(columns={"count": "FREQcount"}).to_csv(index=False),
    "R": '"x"\n' + TABLE.to_csv(sep=" ", header=False, index=False, quoting=2),
    "xlsx": written(TABLE.to_excel, index=False),
    "Parquet": TABLE.to_parquet(),
    "JSON": json.dumps(COUNTS),
}


@pytest.mark.parametrize("form", FORMS)
def test_counts_as_people_save_them(tmp_path, form):
    space = stored(tmp_path, counts=saved(tmp_path, FORMS[form]))
    assert space.geometry.counts.tolist() == list(COUNTS.values())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("der\ngrößer\n", "line 1: expected a word and its count"),
        ("der\t-2.5\ngrößer\t-7.25\n", "line 1: expected a word and its count"),
        ("der\t9\t4\ngrößer\t3\t1\n", "several columns hold numbers"),
        ("der\t9.250\ngrößer\t3.125\n", "three decimals or a separator"),
        ("the\t9\nof\t3\n", "none of its words"),
    ],
)
def test_bad_counts_name_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        stored(tmp_path, counts=saved(tmp_path, content))


def test_counts_of_words_that_share_a_row_add_up(tmp_path):
    space = stored(
        tmp_path, ["a", "b", "c"], lowercase=True, counts=saved(tmp_path, "A 2\na 3\nc 1")
    )
    assert space.geometry.counts.tolist() == [5, 0, 1]


@pytest.mark.parametrize(
    "content", ["der\ngrößer\n", "der 9\ngrößer 3\n", "word,n\nder,9\ngrößer,3\n"]
)
def test_a_candidate_list_may_have_other_columns(tmp_path, content):
    space = stored(tmp_path, candidates={"words": saved(tmp_path, content)})
    assert space.geometry.groups.tolist() == [0, -1, 0, -1, -1]


def test_a_word_list_in_another_code_page_is_noticed(tmp_path):
    words = ["a", "řeč", "b", "c"]
    file = saved(tmp_path, "a\t1\nřeč\t2\nb\t3\n".encode("cp1250"))
    for settings in ({"candidates": {"words": file}}, {"counts": file}):
        with pytest.raises(InputError, match=r"'øeè' for 'řeč'.*encoding.* to cp1250"):
            stored(tmp_path, words, **settings)
    space = stored(tmp_path, words, candidates={"words": file, "encoding": "cp1250"})
    assert space.geometry.groups.tolist() == [0, 0, 0, -1]


def test_inflected_forms_need_not_compete(tmp_path):
    words = ["walk", "walked", "Houses", "house", "unhappy", "Zzyzx"]
    space = stored(tmp_path, words, language="en", candidates={"lemmas": True})
    assert space.geometry.groups.tolist() == [0, -1, -1, 0, 0, 0]
    for language, message in ((None, "need `language`"), ("xx", "no lemmas for the language")):
        with pytest.raises(InputError, match=message):
            stored(tmp_path, words, language=language, candidates={"lemmas": True})


@pytest.mark.parametrize("tag", ["", "_N"])
def test_turkish_has_two_letters_i(tmp_path, tag):
    words = [f"{word}{tag}" for word in ("Işık", "iş", "sır", "sir")]
    space = stored(tmp_path, words, language="tr", lowercase=True, tagged=bool(tag))
    assert space.find(["ışık", "İş", "SIR", "SİR"]).tolist() == [0, 1, 2, 3]
    english = stored(tmp_path, ["India", "İzmir"], language="en", lowercase=True)
    assert english.find(["india", "izmir"]).tolist() == [0, 1]


def test_frequency_ranks_survive_equal_terms(tmp_path):
    ordered = stored(tmp_path / "a", ["the", "of", "cat", "ant"], frequency_order=True)
    other = stored(tmp_path / "b", ["ant", "cat", "the"])
    assert narrow([ordered, other], 0, tmp_path / "c").frequency_ranks.tolist() == [4, 3, 1]
    assert narrow([ordered, other], 1, tmp_path / "d").frequency_ranks is None
