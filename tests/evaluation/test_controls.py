import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import Ridge

import reference
from derivbench import InputError, evaluate
from derivbench.config.spaces import VectorSettings
from derivbench.evaluation import letters, ngrams, probe
from derivbench.evaluation.training import Items
from derivbench.methods.registry import Registry
from derivbench.spaces.readers.chunk import Chunk
from derivbench.spaces.store import store

RANDOM = np.random.default_rng(0)
STEMS = sorted({"".join(RANDOM.choice(list("aäbdeiklmnrstu"), 6)) for _ in range(1500)})
WORDS = STEMS + [f"ver{stem}" for stem in STEMS[::25]]
PAIRS = pd.DataFrame({"pattern": "ver-", "base": STEMS[::25], "derived": WORDS[len(STEMS) :]})
NOISE = RANDOM.standard_normal((len(WORDS), 60))


def bags(words, lengths, kind=CountVectorizer):
    counter = kind(analyzer="char", ngram_range=lengths, lowercase=False)
    return counter.fit_transform([f"<{word}>" for word in words])


def trigram_vectors(words):
    counts = bags(words, (3, 3))
    return counts @ np.random.default_rng(1).standard_normal((counts.shape[1], 60))


def stored(folder, vectors, words=WORDS, **settings):
    chunk = Chunk(words, vectors.astype(np.float32))
    return store([chunk], folder / "space", VectorSettings.parse(settings), "test")


def test_hashes_tell_ngrams_apart_as_their_letters_do():
    words = ["a", "ab", "banana", "Bär", "𝔞b𝔞b", *STEMS[:200]]
    places, hashes = ngrams.hashed(words, (3, 4, 5))
    found, expected = pd.crosstab(places, hashes).to_numpy(), bags(words, (3, 5)).toarray()
    assert np.array_equal(found @ found.T, expected @ expected.T)


def test_the_probe_is_a_plain_ridge_regression(tmp_path):
    space = stored(tmp_path, trigram_vectors(WORDS) + 2 * NOISE)
    rows = np.random.default_rng(0).permutation(len(WORDS))
    tested = len(rows) // 3
    vectors = space.geometry.unit[rows] - space.geometry.unit.mean(axis=0, dtype=float)
    targets = bags(space.labels(rows), (3, 3), TfidfVectorizer).toarray()
    penalty = np.square(vectors[tested:]).sum(axis=1).mean() * 60 / (len(rows) - tested)
    ridge = Ridge(penalty, fit_intercept=False)
    predicted = ridge.fit(vectors[tested:], targets[tested:]).predict(vectors[:tested])
    right = (predicted @ targets[:tested].T).argmax(axis=1) == np.arange(tested)
    assert 0.05 < right.mean() < 0.9
    assert probe.measure(space).score == pytest.approx(right.mean())


def test_spelling_is_found_beside_a_far_stronger_direction(tmp_path):
    vectors = trigram_vectors(WORDS)
    vectors[:, :3] = 300 * NOISE[:, :3]
    assert probe.measure(stored(tmp_path, vectors)).carries_spelling


def test_tags_are_not_spelling(tmp_path):
    tags = RANDOM.integers(60, size=len(WORDS))
    tagged = [f"{word}_T{tag}" for word, tag in zip(WORDS, tags, strict=True)]
    space = stored(tmp_path, np.eye(60)[tags], tagged, tagged=True)
    assert probe.measure(space).score < 0.01


@pytest.mark.parametrize("count", [2, 3, 9])
def test_a_tiny_space_is_not_marked_by_luck(tmp_path, count):
    assert not probe.measure(stored(tmp_path, NOISE[:count], WORDS[:count])).carries_spelling


def test_letter_vectors_have_the_cosines_of_their_ngram_counts(tmp_path):
    words = WORDS[:1500:25] + WORDS[1500:]
    unit = letters.geometry(stored(tmp_path, NOISE[: len(words)], words), np.array([0])).unit
    counts = np.hstack([bags(words, (3, 5)).toarray(), np.eye(len(words))])
    exact = reference.unit(counts) @ reference.unit(counts).T
    error = unit @ unit.T - exact
    assert error.std() == pytest.approx(letters.DIMENSIONS**-0.5, rel=0.1)
    assert abs(error[exact > 0.3].mean()) < 0.01


def test_ranks_among_letters_are_exact_and_over_the_same_candidates(tmp_path):
    """The answers are other words altogether, so that their ranks are spread out."""
    space = stored(tmp_path, NOISE)
    groups = np.where(np.arange(len(WORDS)) % 3 == 0, -1, 0).astype(np.int8)
    np.save(space.folder / "groups.npy", groups)
    space = type(space)(space.folder)
    bases, answers, folds = np.arange(0, 900, 30), np.arange(1, 900, 30), np.arange(30) % 3
    items = Items(np.arange(30), np.zeros(30, int), bases, answers[:, None], folds)
    found = letters.ranks(space, items, [Registry([])["avgadd"]], 0, 2).sort_by("pair")
    rows = letters.geometry(space, bases).unit.astype(float)
    expected = []
    for base, answer, fold in zip(bases, answers, folds, strict=True):
        known = rows[bases[folds != fold]], rows[answers[folds != fold]]
        cosines = reference.cosines(rows, reference.prediction("avgadd", rows[base], *known))
        expected.append((cosines[groups == 0] >= cosines[answer]).sum())
    assert found["rank"].to_pylist() == expected


def test_a_space_is_marked_by_its_vectors_and_not_by_its_name(tmp_path):
    spaces = {
        "fasttext": pd.DataFrame(NOISE, WORDS),
        "lemmas": pd.DataFrame(trigram_vectors(WORDS), WORDS),
    }
    results = evaluate(spaces, PAIRS, "avgadd", "none", out=tmp_path, report=False)
    probes = results.controls.query("control == 'probe'").set_index("space")["score"]
    assert probes["fasttext"] < 0.01 and probes["lemmas"] > 0.5
    by_letters = results.controls.query("control == 'letters'")
    assert by_letters["method"].tolist() == ["avgadd"] * 2 and by_letters["score"].min() > 0.95
    assert results.scores["recall@5"][0] < 0.1
    assert "| Letters (avgadd) |" in repr(results) and "| Spelling probe " in repr(results)
    assert results.scores["carries_spelling"].tolist() == [False, True]
    for name in ("main", "all", "patterns", "offsets"):
        text = (tmp_path / f"tables/{name}.md").read_text()
        assert "pairs / lemmas §" in text and "§ lemmas carries spelling" in text
        assert "fasttext §" not in text


def test_the_methods_of_the_letters_control_can_be_chosen(toy):
    def controlled(methods):
        results = evaluate(toy.frame, toy.pairs, "baseline", "none", letters=methods)
        return results.controls["method"].dropna().tolist()

    assert controlled(["bestadd3", "baseline"]) == ["bestadd3", "baseline"]
    assert controlled([]) == []
    with pytest.raises(InputError, match="scaledadd needs a table"):
        controlled(["scaledadd"])
