import bz2
import gzip
import json
import lzma
import struct
import zipfile

import msgpack
import numpy as np
import pandas as pd
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import reference
from derivbench import InputError
from derivbench.config import limits
from derivbench.config.spaces import VectorSettings
from derivbench.spaces.readers import binary, text
from derivbench.spaces.reading import read, store_file
from toy import as_text

WORDS = [
    "Haus", "New York", "a\u00a0b", "c\u0085d", "\u00a0", "null", "nan", "NA", "None", '"', "it's",
    "Windows 7", "Web 2.0", ". . .", "12", "1.5", "#", "größer",
]  # fmt: skip
VECTORS = np.random.default_rng(0).standard_normal((len(WORDS), 5)).astype(np.float32)
TEXT = as_text(WORDS, VECTORS)
GLOVE = as_text(WORDS, VECTORS, header=False)


def stored(tmp_path, content=None, name="v.vec", **settings):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    return store_file(tmp_path / name, tmp_path / "space", VectorSettings.parse(settings), 2)


def assert_holds(space, words=WORDS, vectors=VECTORS):
    assert space.labels(range(len(space))) == words
    np.testing.assert_allclose(space.geometry.unit, reference.unit(vectors), atol=2e-7)
    np.testing.assert_allclose(space.geometry.lengths, np.linalg.norm(vectors, axis=1), rtol=1e-6)


def as_binary(words, ending=b"\n"):
    rows = (w.encode() + b" " + v.tobytes() + ending for w, v in zip(words, VECTORS, strict=False))
    return b"%d 5\n" % len(words) + b"".join(rows)


FORMS = {
    "v.vec": TEXT,
    "glove.txt": GLOVE,
    "crlf.vec": TEXT.replace(b"\n", b"\r\n"),
    "bom.vec": b"\xef\xbb\xbf" + TEXT,
    "bom-glove.txt": b"\xef\xbb\xbf" + GLOVE,
    "blanks.vec": TEXT.replace(b"\n", b" \n", 7).replace(b"\n", b"\t  \n", 3),
    "empty-lines.vec": b"\n" + TEXT.replace(b"\n", b"\n\n"),
    "no-ending.vec": TEXT[:-1],
    "one-more.vec": b"19" + TEXT[2:],
    "one-less.vec": b"17" + TEXT[2:],
    "text.bin": TEXT,
    "v.vec.gz": gzip.compress(TEXT),
    "v.vec.bz2": bz2.compress(TEXT),
    "v.vec.xz": lzma.compress(TEXT),
}


@pytest.mark.parametrize("block", [40, 1 << 20])
@pytest.mark.parametrize("name", FORMS)
def test_text_as_published(tmp_path, name, block, monkeypatch):
    monkeypatch.setattr(text, "BYTES", block)
    assert_holds(stored(tmp_path, FORMS[name], name))


@pytest.mark.parametrize("first", ["New York", "Windows 7"])
def test_glove_may_start_with_a_phrase(tmp_path, first):
    words = [first, "a", "b", "c"]
    assert_holds(stored(tmp_path, as_text(words, VECTORS[:4], header=False)), words, VECTORS[:4])


@given(
    arrays(np.float32, (6, 4), elements=st.floats(width=32, allow_nan=False, allow_infinity=False)),
    st.sampled_from(["%r", "%.4f", "%.18e", "%g", "%+.9E", "%.30f"]),
)
def test_numbers_are_read_as_python_reads_them(tmp_path, values, style):
    cells = [[style % float(value) for value in row] for row in values]
    (tmp_path / "v").write_text("6 4\n" + "".join(f"w\t{' '.join(row)}\n" for row in cells))
    found = np.vstack([chunk.vectors for chunk in read(tmp_path / "v", VectorSettings(), 1)])
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(found, np.array(cells, float).astype(np.float32))


def test_unusable_rows_are_dropped_and_counted(tmp_path):
    content = (
        "a 1 2\na 3 4\nz 0 0\nn nan 1\ni -inf 1\nu\u0308 5 6\nü 7 8\n".encode() + b"gr\xc3 9 1\n"
    )
    space = stored(tmp_path, content)
    assert_holds(space, ["a", "ü", "gr\ufffd"], np.array([[1, 2], [5, 6], [9, 1]]))
    assert space.about["dropped"] == {"duplicate word": 2, "zero vector": 1, "non-finite vector": 2}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v", b"3 2\na 1 2\nb 1\nc 1 2\n", "line 3: expected 2 values, found 1"),
        ("v", b"3 2\na 1 2\nb 1 2 3\nc 1 2\n", "line 3: expected 2 values, found 3"),
        ("v", b"a 0.1 0.2\nb 0.1 0.2\nc 0.1 0.2 0.3\n", "line 3: expected 2 values, found 3"),
        ("v", b"2 2\na 1 2\nb 1 0,5\n", "line 3: '0,5' is not a number"),
        ("v", b"9 2\na 1 2\nb 1 2\n", "line 3 after 2 of 9"),
        ("v", b"3 2\na 1 2\nb 1 0.12", "line 3: the file is cut off"),
        ("v", b"1 2\na 1 2\nb 1 2\nc 1 2\n", "past its header"),
        ("v", b"", "line 1"),
        ("v", TEXT.replace(b"\n", b"\r"), "CR alone"),
        ("v", b"<!DOCTYPE html>\n<html>\n", "line 1: expected a word and numbers"),
        ("v", b"99999999999 300\n", "limit"),
        ("v", b"2 99999999\n", "limit"),
        ("v", b"40000000 10000\n", "limit"),
        ("v", b"2 2\na " + b"1 " * limits.LINE_BYTES, "line 2: longer than the limit"),
        ("v", TEXT.decode().encode("utf-16"), "UTF-16"),
        ("v.gz", gzip.compress(TEXT)[:-30], "cut off"),
        ("v.gz", TEXT, "damaged"),
        ("v.bz2", TEXT, "damaged"),
        ("v.zip", TEXT, "damaged"),
        ("v.bin", as_binary(["a", "b", "c"])[:-5], "vector 3: the file is cut off"),
        ("v.bin", struct.pack("<2i", 793712314, 12), "cut off"),
        ("v.npy", b"\x93NUMPY", "needs `words`"),
        ("v.parquet", b"PAR1\x15abc", "not a usable Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_and_leave_nothing(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        stored(tmp_path, content, name)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_the_unpacked_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "VECTOR_BYTES", 100_000)
    with pytest.raises(InputError, match="unpacks to over the limit"):
        stored(tmp_path, gzip.compress(b"a 1 2\n" + b"\n" * 200_000), "v.gz")


def test_one_member_of_a_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "v.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("../../escape.txt", TEXT)
        archive.writestr("README", "words")
    with pytest.raises(InputError, match="set `member`"):
        stored(tmp_path, name="v.zip")
    assert_holds(stored(tmp_path, name="v.zip", member="escape.txt"))
    assert not (tmp_path.parent.parent / "escape.txt").exists()


@pytest.mark.parametrize(
    ("name", "ending"), [("v.bin", b"\n"), ("v.w2v", b""), ("v.bin.gz", b"\n")]
)
def test_word2vec_binary(tmp_path, name, ending, monkeypatch):
    monkeypatch.setattr(binary, "BYTES", 33)
    words = [word.replace(" ", "_") for word in WORDS]
    content = as_binary(words, ending)
    assert_holds(stored(tmp_path, gzip.compress(content) if "gz" in name else content, name), words)


def test_fasttext_models_give_gensims_vectors(tmp_path):
    model = FastText([["größer", "Haus", "Häuser", "a"]] * 20, vector_size=6, bucket=50, workers=1)
    save_facebook_model(model, str(tmp_path / "v.bin"))
    assert_holds(stored(tmp_path, name="v.bin"), model.wv.index_to_key, model.wv.vectors)


@pytest.mark.parametrize("matrix", [VECTORS, VECTORS.astype(">f8"), np.asfortranarray(VECTORS)])
def test_numpy_with_a_word_list(tmp_path, matrix):
    np.save(tmp_path / "v.npy", matrix)
    (tmp_path / "words").write_text("\r\n".join(WORDS), encoding="utf-8-sig")
    assert_holds(stored(tmp_path, name="v.npy", words=tmp_path / "words"))
    (tmp_path / "words").write_text("one\ntwo")
    with pytest.raises(InputError, match="18 vectors, but 2 words"):
        stored(tmp_path, name="v.npy", words=tmp_path / "words")


@pytest.mark.parametrize("name", ["v.parquet", "v.parquet.gz"])
@pytest.mark.parametrize("wide", [False, True])
def test_parquet(tmp_path, wide, name):
    frame = pd.DataFrame({"word": WORDS, "vector": list(VECTORS)})
    content = (pd.DataFrame(VECTORS, WORDS, list("abcde")) if wide else frame).to_parquet()
    assert_holds(stored(tmp_path, gzip.compress(content) if "gz" in name else content, name))


def test_pickles_load_only_when_named(tmp_path):
    vectors = KeyedVectors(5)
    vectors.add_vectors(WORDS, VECTORS)
    vectors.save(str(tmp_path / "v.kv"))
    with pytest.raises(InputError, match="format: gensim"):
        stored(tmp_path, name="v.kv")
    assert_holds(stored(tmp_path, name="v.kv", format="gensim"))


def spacy_model(tmp_path, matrix, strings, keys, mode):
    folder = tmp_path / "model/vocab"
    folder.mkdir(parents=True)
    with open(folder / "vectors", "wb") as file:
        np.save(file, matrix)
    (folder / "strings.json").write_text(json.dumps(strings))
    (folder / "key2row").write_bytes(msgpack.packb(keys))
    (folder / "vectors.cfg").write_text(json.dumps(mode))
    return stored(tmp_path, name="model")


def test_spacy_keys_shared_rows_and_symbols(tmp_path):
    # The keys are those that spaCy 3.8 gives these strings.
    keys = {3197928453018144401: 1, 18234233413267120783: 1, 401: 0, 758384044096081213: 2}
    strings = ["coffee", "🦄", "unused", "Donaudampfschiff"]
    space = spacy_model(tmp_path, VECTORS[:3], strings, keys, {"mode": "default"})
    assert_holds(space, ["agent", "coffee", "Donaudampfschiff"], VECTORS[:3])
    assert space.find(["🦄", "unused"]).tolist() == [1, -1]


def test_spacy_floret(tmp_path):
    mode = {"mode": "floret", "minn": 4, "maxn": 5, "hash_count": 2, "hash_seed": 2166136261}
    table = np.arange(40, dtype=np.float32).reshape(20, 2) ** 2
    space = spacy_model(
        tmp_path, table, ["hus", "1,5", "kärlek"], {}, mode | {"bow": "<", "eow": ">"}
    )
    assert_holds(
        space, ["hus", "kärlek"], np.array([[475.5, 518.0], [560.59998, 604.59998]])
    )  # as spaCy 3.8 computes them
