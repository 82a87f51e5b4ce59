"""Random lists and vectors, written by other programs, are read back the same."""

import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from hypothesis import given, settings
from hypothesis import strategies as st

from derivbench.config.datasets import PairSettings
from derivbench.config.spaces import VectorSettings
from derivbench.datasets.reading import read_pairs
from derivbench.spaces import reading, wordlists

LETTERS = "abnNAeüß€'\"-,;|#.:/\\"
AWKWARD = ["null", "NA", "nan", "true", "web 2.0", "red wine", "12", "1e5", "word", "New York 7"]
words = st.sampled_from(AWKWARD) | st.text(LETTERS, min_size=1, max_size=6)
glosses = st.text(LETTERS + " ", max_size=12).map(str.strip) | st.just("two\nlines")
key_words = words.filter(lambda word: not (word.startswith('"') and word.count('"') == 1))
pair_lists = st.lists(st.tuples(key_words, key_words, key_words, glosses), min_size=1, max_size=8)
vocabularies = st.lists(words, min_size=3, max_size=12, unique=True)
HEADER = ["pattern", "base", "derived", "gloss"]
few = settings(max_examples=25)


def by_csv(path, rows, **options):
    with open(path, "w", newline="", encoding=options.pop("encoding")) as file:
        csv.writer(file, **options).writerows([HEADER, *rows])


def by_openpyxl(path, rows):
    book = openpyxl.Workbook()
    for row in [HEADER, *rows]:
        book.active.append(row)
    book.save(path)


LIST_WRITERS = {
    "csv": lambda path, rows: by_csv(path, rows, encoding="cp1252", delimiter=";"),
    "csv, all quoted": lambda path, rows: by_csv(path, rows, encoding="utf-8-sig", quoting=1),
    "csv, tabs": lambda path, rows: by_csv(path, rows, encoding="utf-16", dialect="excel-tab"),
    "pandas": lambda path, rows: pd.DataFrame(rows, columns=HEADER).to_csv(path),
    "pandas, Parquet": lambda path, rows: pd.DataFrame(rows, columns=HEADER).to_parquet(path),
    "openpyxl": by_openpyxl,
}


@pytest.mark.parametrize("writer", LIST_WRITERS)
@few
@given(pair_lists)
def test_pair_lists(tmp_path, writer, rows):
    rows = [("ü-", "ü", "üü", ""), *rows]  # not valid UTF-8 in cp1252, whatever follows
    LIST_WRITERS[writer](tmp_path / "pairs", rows)
    found = read_pairs(tmp_path / "pairs", PairSettings())
    assert list(found.itertuples(index=False, name=None)) == rows


def by_gensim(path, frame, **options):
    vectors = KeyedVectors(frame.shape[1])
    vectors.add_vectors(list(frame.index), frame.to_numpy())
    vectors.save_word2vec_format(path, **options)


VECTOR_WRITERS = {
    "gensim": by_gensim,
    "gensim, no header": lambda path, frame: by_gensim(path, frame, write_header=False),
    "gensim, binary": lambda path, frame: by_gensim(path, frame, binary=True),
    "pandas": lambda path, frame: frame.to_csv(path),
    "pandas, all quoted": lambda path, frame: frame.to_csv(path, quoting=csv.QUOTE_ALL),
    "pandas, no header": lambda path, frame: frame.to_csv(path, header=False),
    "pandas, tabs": lambda path, frame: frame.rename_axis("word").to_csv(path, sep="\t"),
    "pandas, blanks": lambda path, frame: frame.rename_axis("word").to_csv(path, sep=" "),
    "pandas, numbered": lambda path, frame: frame.reset_index(names="word").to_csv(path),
    "pandas, word last": lambda path, frame: frame.assign(word=frame.index).to_csv(
        path, index=False
    ),
    "pandas, German": lambda path, frame: frame.add_prefix("d").to_csv(path, sep=";", decimal=","),
    "pandas, Parquet": lambda path, frame: frame.rename(columns=str).to_parquet(path),
}


@pytest.mark.parametrize("writer", VECTOR_WRITERS)
@few
@given(vocabularies, st.integers(3, 9), st.integers(0, 99))
def test_vectors(tmp_path, writer, vocabulary, dimensions, seed):
    vocabulary = [*vocabulary, *(f"plain{n}" for n in range(len(vocabulary)))]
    values = np.random.default_rng(seed).standard_normal((len(vocabulary), dimensions), np.float32)
    VECTOR_WRITERS[writer](tmp_path / "v", pd.DataFrame(values, vocabulary))
    chunks = list(reading.read(tmp_path / "v", VectorSettings(), 1))
    assert [word for chunk in chunks for word in chunk.words] == vocabulary
    np.testing.assert_array_equal(np.vstack([chunk.vectors for chunk in chunks]), values)


@pytest.mark.parametrize("separator", "\t,;")
@few
@given(vocabularies)
def test_word_lists(tmp_path, separator, vocabulary):
    table = pd.DataFrame({"word": vocabulary, "count": range(len(vocabulary))})
    table.to_csv(tmp_path / "words", sep=separator, index=False)
    assert wordlists.row_labels(tmp_path / "words", None) == vocabulary
