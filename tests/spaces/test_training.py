import gzip
from collections import Counter

import numpy as np
import pytest
from gensim.models import KeyedVectors, Word2Vec
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, random_array

from derivbench.config.corpora import TrainingSettings
from derivbench.config.spaces import SpaceSpec
from derivbench.corpora import reading as corpora
from derivbench.spaces.training import counting, ppmi, svd
from derivbench.spaces.training.train import counts_file, train


def spec_of(path, **settings):
    return SpaceSpec.parse({"language": "de", "corpus": path} | settings)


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
    frequent = sorted((w for w in frequency if frequency[w] >= 3), key=lambda w: (-frequency[w], w))
    assert list(words.items()) == [(word, frequency[word]) for word in frequent]
    expected = np.zeros((len(words), len(words)))
    for line in ([frequent.index(word) for word in line if word in words] for line in lines):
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
    [{"shuffle": True}, {"architecture": "cbow"}, {"model": "fasttext"}, {"model": "ppmi-svd"}],
)
def test_trainers_learn_topics_and_repeat_under_a_seed(topics, tmp_path, settings):
    spec = spec_of(topics, dimensions=4, subsample=0, repeatable=True, **settings)
    for name in "ab":
        train(topics, spec, tmp_path / name, 2)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    vectors = KeyedVectors.load_word2vec_format(tmp_path / "a", binary=True)
    assert all(vectors.most_similar(word)[0][0][0] == word[0] for word in vectors.index_to_key)
    frequency = Counter(gzip.decompress(topics.read_bytes()).decode().split())
    counts = [f"{word}\t{frequency[word]}" for word in vectors.index_to_key]
    assert counts_file(tmp_path / "a").read_text().splitlines() == counts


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


def test_the_end_of_a_very_long_line_is_trained_on(tmp_path):
    filler = [f"w{n % 50}" for n in range(12_000)]
    (tmp_path / "c.txt").write_text(" ".join([*filler, *"xyz" * 300, *filler]))
    spec = spec_of(tmp_path / "c.txt", dimensions=8, subsample=0, repeatable=True)
    train(tmp_path / "c.txt", spec, tmp_path / "v.bin", 1)
    vectors = KeyedVectors.load_word2vec_format(tmp_path / "v.bin", binary=True)
    assert np.linalg.norm(vectors["x"]) > 1  # an untrained vector is shorter than 0.36
    assert vectors.most_similar("x")[0][0] in "yz"


@pytest.mark.parametrize("rank_of_matrix", [None, 7])
def test_the_sparse_svd_matches_the_dense_one_on_any_threads(rank_of_matrix):
    random = np.random.default_rng(0)
    dense = random_array((900, 800), density=0.05, rng=random).toarray()
    dense /= np.arange(1, 801) ** 0.3
    if rank_of_matrix:
        dense = dense[random.integers(rank_of_matrix, size=900)]
    matrix = csr_array(dense.astype(np.float32))
    ours, values = svd.leading(matrix, 20, seed=0, threads=1)
    left, expected, _ = np.linalg.svd(dense, full_matrices=False)
    theirs = left[:, :20] * expected[:20]
    np.testing.assert_allclose(values, expected[:20], atol=2e-3 * expected[0])
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=5e-3)
    np.testing.assert_array_equal(svd.leading(matrix, 20, seed=0, threads=3)[0], ours)
