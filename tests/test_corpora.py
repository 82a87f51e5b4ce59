import gzip
import io
import tarfile
from collections import Counter

import numpy as np
import pytest
from gensim.models import KeyedVectors, Word2Vec
from hypothesis import given
from hypothesis import strategies as st

from derivbench import InputError
from derivbench.config import limits
from derivbench.config.spaces import SpaceSpec, TrainingSettings
from derivbench.corpora import reading as corpora
from derivbench.spaces.training import counting, ppmi
from derivbench.spaces.training.train import train

CONLLU = """# text = Sie lacht ihn im Haus an
1 Sie sie PRON PPER _ 2 nsubj _ _
2 lacht lachen VERB VVFIN _ 0 root _ _
3-4 im _ _ _ _ _ _ _ _
3 in in ADP APPR _ 4 case _ _
4 Haus Haus NOUN NN _ 2 obl _ _
5 an an ADP PTKVZ _ 2 compound:prt _ _

1 Hör aufhören VERB VVIMP _ 0 root _ _
2 auf auf ADP PTKVZ _ 1 compound:prt _ _
""".replace(" ", "\t")
VERTICAL = '<s id="1">\nHäuser\tNN\tHaus\nxyz\tNE\t<unknown>\n</s>\n<s>\ngeht\tVVFIN\tgehen\n</s>'


def spec_of(path, **settings):
    return SpaceSpec.parse({"language": "de", "corpus": path} | settings)


def sentences(tmp_path, name, content, **settings):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    lines = "".join(corpora.blocks(path, spec_of(path, **settings))).split("\n")
    return [" ".join(line.split()) for line in lines if line.strip()]


@pytest.mark.parametrize(
    ("name", "content", "settings", "expected"),
    [
        ("c.txt", "„Ho\u0308r's, A-Held!“ - हिन्दी\r\nJa.", {},
         ["Hör's A-Held हिन्दी", "Ja"]),
        ("c.txt", "Ja , so.\n", {"tokenize": False, "lowercase": True}, ["ja , so."]),
        ("c.txt.gz", gzip.compress("süß".encode("latin-1")), {"encoding": "latin-1"}, ["süß"]),
        ("deu-sentences.txt", "1\tEs regnet.\n2\t3 Tage.\n", {}, ["Es regnet", "3 Tage"]),
        ("c.conllu", CONLLU, {}, ["sie anlachen in Haus", "aufhören"]),
        ("c.conllu", CONLLU, {"tokens": "word"}, ["Sie anlacht in Haus", "aufhör"]),
        ("c.conllu", CONLLU, {"language": "en"}, ["sie lachen in Haus an", "aufhören auf"]),
        ("c.conllu", CONLLU, {"tokens": "lemma_POS", "lowercase": True},
         ["sie_PRON anlachen_VERB in_ADP haus_NOUN", "aufhören_VERB"]),
        ("c.vert", VERTICAL, {"tokens": "lemma_POS"}, ["Haus_NN xyz_NE", "gehen_VVFIN"]),
        ("c.txt", "a\nb\n\nc\n", {"corpus_format": "vertical"}, ["a b", "c"]),
    ],
)  # fmt: skip
def test_corpus_formats(tmp_path, name, content, settings, expected):
    assert sentences(tmp_path, name, content, **settings) == expected


def test_a_leipzig_archive(tmp_path):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name in ("deu/deu-words.txt", "deu/deu-sentences.txt"):
            entry = tarfile.TarInfo(name)
            entry.size = 6
            archive.addfile(entry, io.BytesIO(b"1\tJa.\n" if "sentences" in name else b"1\tno\t3"))
    assert sentences(tmp_path, "deu_news_2020_10K.tar.gz", packed.getvalue()) == ["Ja"]


def test_one_endless_line_is_cut_between_words(tmp_path, monkeypatch):
    monkeypatch.setattr(corpora, "BLOCK", 50)
    monkeypatch.setattr(limits, "LINE_BYTES", 21)
    lines = sentences(tmp_path, "text8", "alpha beta " * 100)
    assert len(lines) > 10 and " ".join(lines).split() == ["alpha", "beta"] * 100


def test_a_wrong_encoding_is_named(tmp_path):
    with pytest.raises(InputError, match="set `encoding`"):
        sentences(tmp_path, "c.txt", "süß ".encode("latin-1"))


# Words that agree in their first eight or sixteen bytes, or differ only by a zero byte.
WORDS = ["a", "a", "a\0", "\0a", "ü", *("Donaudampfschifffahrt"[:n] for n in (7, 8, 9, 16, 17))]
WORDS += ["Donaudamm", "Donaudampfschiffe"]


@given(
    st.lists(st.lists(st.sampled_from(WORDS), max_size=12), max_size=30),
    st.integers(1, 4),
    st.sampled_from([" ", "\t ", "\x1c"]),
    st.sampled_from(["\n", " \n", "\r\n\n "]),
)
def test_counts_match_a_plain_loop(monkeypatch, lines, window, space, ending):
    monkeypatch.setattr(counting, "BATCH", 20)
    monkeypatch.setattr(counting, "PIECE", 6)
    texts = [space.join(line) for line in lines]
    blocks = [ending.join(texts[at : at + 3]) for at in range(0, len(texts), 3)]
    settings = TrainingSettings(window=window, min_count=3, contexts=4)
    words, counts = counting.count(lambda: blocks, settings, 2)
    frequency = Counter(word for line in lines for word in line)
    assert words == sorted(
        (w for w in frequency if frequency[w] >= 3), key=lambda w: (-frequency[w], w)
    )
    expected = np.zeros((len(words), len(words)))
    for line in ([words.index(word) for word in line if word in words] for line in lines):
        for i, j in np.ndindex(len(line), len(line)):
            expected[line[i], line[j]] += 0 < abs(i - j) <= window
    np.testing.assert_array_equal(counts.toarray(), expected[:, :4])


@pytest.fixture
def topics(tmp_path):
    random = np.random.default_rng(0)
    lines = (
        " ".join(f"{'abcd'[n % 4]}{w}" for w in random.integers(10, size=8)) for n in range(1500)
    )
    (tmp_path / "c.txt.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    return tmp_path / "c.txt.gz"


def test_ppmi_svd_matches_the_dense_formula(topics):
    spec = spec_of(topics, model="ppmi-svd", dimensions=4)
    _, vectors = ppmi.train(lambda: corpora.blocks(topics, spec), spec, 2)
    counts = counting.count(lambda: corpora.blocks(topics, spec), spec, 1)[1].toarray()
    prior = counts.sum(axis=0) ** 0.75
    left, values, _ = np.linalg.svd(
        np.log(np.maximum(counts / counts.sum(axis=1)[:, None] / (prior / prior.sum()), 1))
    )
    np.testing.assert_allclose(
        vectors @ vectors.T, left[:, :4] * values[:4] @ left[:, :4].T, atol=1e-3
    )


@pytest.mark.parametrize(
    "settings",
    [{"model": "word2vec"}, {"architecture": "cbow"}, {"model": "fasttext"}, {"model": "ppmi-svd"}],
)
def test_trainers_learn_topics_and_repeat_under_a_seed(topics, tmp_path, settings):
    spec = spec_of(topics, dimensions=4, subsample=0, repeatable=True, **settings)
    for name in "ab":
        train(topics, spec, tmp_path / name, 2)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    vectors = KeyedVectors.load_word2vec_format(tmp_path / "a", binary=True)
    assert all(vectors.most_similar(word)[0][0][0] == word[0] for word in vectors.index_to_key)


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
def test_word2vec_is_gensims_own(topics, tmp_path, architecture):
    spec = spec_of(
        topics, dimensions=40, repeatable=True, architecture=architecture, subsample=0.01
    )
    train(topics, spec, tmp_path / "ours", 2)
    (tmp_path / "plain").write_bytes(gzip.decompress(topics.read_bytes()))
    settings = {"sg": architecture == "skipgram", "sample": 0.01, "seed": spec.seed, "workers": 1}
    theirs = Word2Vec(corpus_file=str(tmp_path / "plain"), vector_size=40, **settings).wv
    ours = KeyedVectors.load_word2vec_format(tmp_path / "ours", binary=True)
    np.testing.assert_allclose(ours[theirs.index_to_key], theirs.vectors, atol=1e-3)
