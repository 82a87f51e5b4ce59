import bz2
import gzip
import json
import lzma
import pickle
import struct
import zipfile

import msgpack
import numpy as np
import pandas as pd
import pytest
from gensim.models import FastText, KeyedVectors, Word2Vec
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
from samples import archived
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
    "no-suffix": gzip.compress(TEXT),
    "wrong-suffix.gz": bz2.compress(TEXT),
    "unpacked-by-a-browser.gz": TEXT,
    "packed-twice.gz": gzip.compress(gzip.compress(TEXT)),
    "zip": archived("zip", {"v.vec.gz": gzip.compress(TEXT), "__MACOSX/._v": b"x"}),
    "tar": archived("tar", {"./folder/v.vec": TEXT}),
    "cr.vec": TEXT.replace(b"\n", b"\r"),
    "utf-16.txt": GLOVE.decode().encode("utf-16"),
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
        ("v", b"<!DOCTYPE html>\n<html>\n", "web page"),
        ("v", b"99999999999 300\n", "limit"),
        ("v", b"2 99999999\n", "limit"),
        ("v", b"40000000 10000\n", "limit"),
        ("v", b"2 2\na " + b"1 " * limits.LINE_BYTES, "line 2: longer than the limit"),
        ("v.gz", gzip.compress(TEXT)[:-30], "cut off"),
        ("v.zip", b"PK\x03\x04 cut", "damaged"),
        ("v", b"a title\nand more\n", "line 1: expected a word and numbers"),
        ("v", b"a 3:0.5 7:0.25\nb 1:0.5\n", "sparse"),
        ("v", b"2 9\na 3:0.5 7:0.25\nb 1:0.5\n", "sparse"),
        ("v.sm", b"a x 3\na y 2\na z 1\nb x 4\nb y 1\n", "sparse"),
        ("v", b"der 500\ndie 400\n", "list of counts"),
        ("v", b"0.5\t0.25\t1\n-0.5\t0.1\t2\n", "numbers but no words"),
        ("v", b"w,a,b\nx,1.5,2.5\ny,1.5,2.5,3.5\nz,1.5,2.5\n", "line 3: expected 2 values"),
        ("v", b"w,a,b\nx,1.5,2.5\ny,1.5,oops\nz,1.5,2.5\n", "line 3: 'oops' is not a number"),
        ("v", b"\x89HDF\r\n\x1a\n" + bytes(99), "HDF5"),
        ("v", b"SQLite format 3\0" + bytes(99), "Magnitude"),
        ("v", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("v", b'{"a": [1, 2]}', "JSON"),
        ("v", b'\x50\0\0\0\0\0\0\0{"w":', "safetensors"),
        ("v.bin", np.ones(99).tobytes(), "nor a binary format that is read"),
        ("v.bin", b"3 5\n" + b"".join(b"w " + np.ones(5).tobytes() for _ in "abc"), "float32"),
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
    words = WORDS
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


def test_a_spacy_model_inside_its_wheel(tmp_path):
    keys = {3197928453018144401: 1, 401: 0}
    spacy_model(tmp_path, VECTORS[:2], ["coffee"], keys, {})
    files = {
        f"pkg/pkg-1/vocab/{p.name}": p.read_bytes() for p in (tmp_path / "model/vocab").iterdir()
    }
    space = stored(tmp_path, archived("zip", files | {"pkg/meta.json": b"{}"}), "pkg.whl")
    assert_holds(space, ["agent", "coffee"], VECTORS[:2])


def test_a_gensim_model_inside_a_zip(tmp_path):
    vectors = KeyedVectors(5)
    vectors.add_vectors(WORDS, VECTORS)
    vectors.save(str(tmp_path / "m.kv"), separately=["vectors"])
    files = {f"m/{path.name}": path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match="format: gensim"):
        stored(tmp_path, archived("zip", files | {"README": b"x"}), "m.zip")
    assert_holds(stored(tmp_path, name="m.zip", format="gensim"))


def test_a_pickle_too_old_for_gensim(tmp_path):
    model = Word2Vec.__new__(Word2Vec)
    model.__dict__.update(syn0=VECTORS, index2word=WORDS)
    with pytest.raises(InputError, match=r"gensim .* cannot load.*save_word2vec_format"):
        stored(tmp_path, pickle.dumps(model, 2), format="gensim")


def test_a_phrase_may_end_in_a_number_even_before_round_values(tmp_path):
    words, vectors = ["a", "b", "web 2.0", "python 3.11"], VECTORS[:4].copy()
    vectors[2:] = [0, 1, 1, 1, 1]
    assert_holds(stored(tmp_path, as_text(words, vectors)), words, vectors)


R_ROWS = [["Haus", 0.5, -1.25, 2], ['sagt "ja"', 1, 0.125, -3], ["a, b; c", 0.25, 1, 1e-05]]


@pytest.mark.parametrize(
    "content",
    [
        # write.table, with and without the names of its columns
        '"V1" "V2" "V3"\n"Haus" 0.5 -1.25 2\n"sagt \\"ja\\"" 1 0.125 -3\n"a, b; c" 0.25 1 1e-05\n',
        '"Haus" 0.5 -1.25 2\n"sagt \\"ja\\"" 1 0.125 -3\n"a, b; c" 0.25 1 1e-05\n',
        'V1\tV2\tV3\nHaus\t0.5\t-1.25\t2\nsagt "ja"\t1\t0.125\t-3\na, b; c\t0.25\t1\t1e-05\n',
        # write.csv of a data frame, and write.csv2 of a matrix
        '"","word","X1","X2","X3"\n"1","Haus",0.5,-1.25,2\n"2","sagt ""ja""",1,0.125,-3\n'
        '"3","a, b; c",0.25,1,1e-05\n"4","gap",1,NA,1\n',
        '"";"V1";"V2";"V3"\n"Haus";0,5;-1,25;2\n"sagt ""ja""";1;0,125;-3\n"a, b; c";0,25;1;1e-05\n',
        'word,count,a,b,c\nHaus,90,0.5,-1.25,2\nsagt "ja",80,1,0.125,-3\n'
        '"a, b; c",7,0.25,1,1e-05\n',
    ],
)
def test_tables_as_r_writes_them(tmp_path, content):
    words, vectors = [row[0] for row in R_ROWS], np.array([row[1:] for row in R_ROWS])
    assert_holds(stored(tmp_path, content.encode()), words, vectors)


@pytest.mark.parametrize(
    "listed",
    [
        "\n".join(WORDS),
        "Word\tCount\n" + "".join(f"{word}\t7\n" for word in WORDS),
        "text\tclass\n" + "".join(f"{word}\tx\n" for word in WORDS),
        "".join(f"{word} {99 - n}\n" for n, word in enumerate(WORDS)),
        json.dumps({word: n for n, word in reversed(list(enumerate(WORDS)))}),
    ],
    ids=["plain", "projector", "projector without numbers", "GloVe's vocabulary", "JSON"],
)
@pytest.mark.parametrize("delimiter", ["\t", " ", ","])
def test_a_bare_matrix_with_a_word_list(tmp_path, delimiter, listed):
    np.savetxt(tmp_path / "v", VECTORS, delimiter=delimiter, header="made by savetxt")
    (tmp_path / "words").write_text(listed, encoding="utf-8")
    assert_holds(stored(tmp_path, name="v", words=tmp_path / "words"))


@pytest.mark.parametrize("change", [-1, 1])
def test_a_word_list_of_another_length_is_refused(tmp_path, change):
    np.savetxt(tmp_path / "v", VECTORS)
    (tmp_path / "words").write_text("\n".join(f"w{n}" for n in range(18 + change)))
    with pytest.raises(InputError, match=f"18 vectors, but {18 + change} words"):
        stored(tmp_path, name="v", words=tmp_path / "words")


@pytest.mark.parametrize(
    ("content", "key"),
    [
        (TEXT, "words"),
        (TEXT, "member"),
        (as_binary(WORDS), "words"),
        (pd.DataFrame(VECTORS, WORDS, list("abcde")).to_parquet(), "words"),
        (pd.DataFrame(VECTORS, WORDS, list("abcde")).to_parquet(), "encoding"),
    ],
    ids=range(5),
)
def test_a_setting_that_cannot_apply_is_named(tmp_path, content, key):
    (tmp_path / "words").write_text("\n".join(WORDS), encoding="utf-8")
    value = {"words": tmp_path / "words", "member": "v.vec", "encoding": "cp1252"}[key]
    with pytest.raises(InputError, match=f"`{key}`.* cannot apply"):
        stored(tmp_path, content, **{key: value})


def test_a_misspelt_format(tmp_path):
    with pytest.raises(InputError, match="did you mean 'text'"):
        stored(tmp_path, TEXT, format="txt")


@pytest.mark.parametrize("encoding", ["cp1250", "gbk", "utf-16-le", "utf-8"])
def test_an_encoding_is_that_of_a_file_which_is_not_utf8(tmp_path, encoding):
    words = ["a", "词语" if encoding == "gbk" else "řeč", "b"]
    content = as_text(words, VECTORS[:3])
    for data in (content, content.decode().encode(encoding)):
        assert_holds(stored(tmp_path, data, encoding=encoding), words, VECTORS[:3])


def test_any_word_may_name_a_dimension(tmp_path):
    frame = pd.DataFrame(VECTORS, WORDS, ["the", "word", "count", "n", "of"])
    assert_holds(stored(tmp_path, frame.to_csv().encode()))
