"""A list that loses words against a space is stopped with the cause, examples and the cure."""

import numpy as np
import pytest

from derivbench import InputError, cli
from derivbench.config.datasets import FoldSettings, PairSettings
from derivbench.config.spaces import VectorSettings
from derivbench.datasets.filtering import prepare
from derivbench.datasets.reading import read_pairs
from derivbench.spaces.reading import store_file
from toy import as_text, predictions


def bases(stem, count=20):
    return [stem.format(n) for n in range(count)]


def as_list(words, header="pattern\tbase\tderived\n"):
    return header + "".join(f"un-\t{word}\tun{word}\n" for word in words)


def as_vectors(words):
    words = [*words, *(f"un{word}" for word in words)]
    return as_text(words, np.random.default_rng(0).standard_normal((len(words), 3))).decode()


def scored(tmp_path, vectors, pairs, space=None, **dataset):
    for name, content in {"v": vectors, "p": pairs}.items():
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    stored = store_file(tmp_path / "v", tmp_path / "space", VectorSettings.parse(space or {}), 1)
    settings = PairSettings.parse(dataset)
    found = prepare(read_pairs(tmp_path / "p", settings), stored, settings, FoldSettings(), "p")
    return int(found["dropped"].isna().sum())


@pytest.mark.parametrize(
    ("stem", "encoding"),
    [("řeč{}", "cp1250"), ("дом{}", "cp1251"), ("ışık{}", "cp1254"), ("grün{}", "mac-roman")],
)
@pytest.mark.parametrize("accented", [1, 20])
def test_a_list_in_another_code_page(tmp_path, stem, encoding, accented):
    words = bases("a{}", 40) + bases(stem, accented)
    files = as_vectors(words), as_list(words).encode(encoding)
    with pytest.raises(InputError, match=f"for '{stem.format(0)}'.*`encoding`.* to {encoding}"):
        scored(tmp_path, *files, min_coverage=0.1)
    assert scored(tmp_path, *files, encoding=encoding) == len(words)


def test_excels_code_page_needs_no_setting_even_if_some_words_are_missing(tmp_path):
    words = bases("a{}") + bases("grün{}", 6)
    assert scored(tmp_path, as_vectors(words[:-5]), as_list(words).encode("cp1252")) == 21


def test_a_stray_byte_in_a_utf8_list(tmp_path):
    words = bases("a{}") + bases("grün{}", 3)
    files = as_vectors(words), as_list(words).encode() + b"un-\tcaf\xe9\tx\n"
    with pytest.raises(InputError, match=r"stray bytes.*'grÃ¼n0' for 'grün0'.* to utf-8"):
        scored(tmp_path, *files)
    assert scored(tmp_path, *files, encoding="utf-8") == 23


@pytest.mark.parametrize(("stem", "encoding"), [("schön{}", "cp1252"), ("дом{}", "cp1251")])
def test_vectors_in_another_code_page(tmp_path, stem, encoding):
    words = bases("a{}", 40) + bases(stem, 2)
    files = as_vectors(words).encode(encoding), as_list(words)
    with pytest.raises(InputError, match=f"for '{stem.format(0)}'.*`encoding`.*{encoding}"):
        scored(tmp_path, *files)
    assert scored(tmp_path, *files, {"encoding": encoding}) == 42


@pytest.mark.parametrize(
    ("in_space", "in_list", "advice", "cure"),
    [
        ("Haus{}", "haus{}", "differ in letter case", {"lowercase": True}),
        ("ﬁsch{}", "fisch{}", "Unicode form", {"unicode_form": "NFKC"}),
        ("ışık{}", "Işık{}", "Turkish", {"lowercase": True, "language": "tr"}),
    ],
)
def test_a_setting_of_the_space_would_cure_it(tmp_path, in_space, in_list, advice, cure):
    files = as_vectors(bases(in_space)), as_list(bases(in_list))
    with pytest.raises(InputError, match=f"{advice}.*finds '{in_list.format(0)}', '.*', '.*' and"):
        scored(tmp_path, *files)
    assert scored(tmp_path, *files, cure) == 20


def test_swapped_columns(tmp_path):
    words = bases("a{}")
    with pytest.raises(InputError, match=r"columns seem swapped.*'a0', 'a1', 'a10'.*`columns`"):
        scored(tmp_path, as_vectors(words), as_list(words, "base\tpattern\tderived\n"))


def test_base_and_derived_the_wrong_way_round(tmp_path, capsys):
    words = bases("a{}")
    assert scored(tmp_path, as_vectors(words), as_list(words, "pattern\tderived\tbase\n")) == 20
    assert "una0 → a0" in capsys.readouterr().err


def test_a_list_that_was_encoded_twice(tmp_path):
    words = bases("grün{}")
    with pytest.raises(InputError, match=r"earlier program.*'grÃ¼n0' for 'grün0'"):
        scored(tmp_path, as_vectors(words), as_list(words).encode().decode("cp1252"))


def test_no_floor_admits_zero_coverage(tmp_path):
    with pytest.raises(InputError, match=r"0 of 20 pairs.*without a vector are 'b0', 'unb0', 'b1'"):
        scored(tmp_path, as_vectors(bases("a{}")), as_list(bases("b{}")), min_coverage=0)


@pytest.mark.parametrize("recoded", ["v", "p"])
def test_one_flag_serves_whichever_file_is_not_utf8(tmp_path, recoded):
    words = bases("řeč{}")
    for name, content in {"v": as_vectors(words), "p": as_list(words)}.items():
        (tmp_path / name).write_bytes(content.encode("cp1250" if name == recoded else "utf-8"))
    files = ["--vectors", tmp_path / "v", "--pairs", tmp_path / "p", "--out", tmp_path / "out"]
    least = ["--methods=baseline", "--scalings=none", "--letters=", "--no-report"]
    cli.main(["evaluate", *map(str, files), *least, "--encoding=cp1250"])
    assert sorted(predictions(tmp_path / "out")["base"]) == sorted(words)
