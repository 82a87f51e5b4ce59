import importlib.util
import math
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import toy as toys
from derivbench.compute import pretrained
from derivbench.config.datasets import FoldSettings, PairSettings
from derivbench.config.spaces import EncoderSettings, VectorSettings
from derivbench.config.spelling import Spelling
from derivbench.datasets.filtering import prepare
from derivbench.evaluation import spelling as track
from derivbench.spaces.readers.arrays import from_object
from derivbench.spaces.store import store
from derivbench.spelling import edits, ngram, rules
from derivbench.spelling.contract import Context, Example, Lexicon

neural = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the extra neural")
LETTERS = "abdekost"


def language(seed=0):
    """-y becomes -iness. The other form is a word too, so the lexicon gives nothing away."""
    random = np.random.default_rng(seed)
    stems = sorted(
        {"".join(random.choice(list(LETTERS), random.integers(3, 6))) for _ in range(240)}
    )
    pairs, decoys = [], []
    for at, stem in enumerate(stems):
        base = stem + "y" * (at % 2)
        forms = [base + "ness", base[:-1] + "iness"]
        pairs.append(("-ness", base, forms[at % 2]))
        decoys.append(forms[1 - at % 2])
    frame = pd.DataFrame(pairs, columns=["pattern", "base", "derived"])
    words = sorted({*frame["base"], *frame["derived"], *decoys})
    return toys.Toy(words, random.standard_normal((len(words), 8)).astype(np.float32), frame)


def ranked(model, toy, tmp_path, **settings):
    space = store(from_object(toy.frame), tmp_path / "space", VectorSettings(), "toy")
    listed = toy.pairs.assign(split=np.where(np.arange(len(toy.pairs)) % 5, "train", "test"))
    pairs = prepare(listed, space, PairSettings(fold_column="split"), FoldSettings(), "toy")
    context = Context(Lexicon(space), Spelling(**settings), 0, 1)
    return pa.concat_tables(
        track.ranked(model, pa.Table.from_pandas(pairs), [], context)
    ).to_pandas()


@pytest.mark.parametrize(
    ("base", "derived", "described"),
    [
        ("happy", "happiness", "-y → -iness"),
        ("Haus", "Häuschen", "turn the last a into ä, add -chen"),
        ("Knolle", "Knöllchen", "turn the last o into ö, -e → -chen"),
        ("abrade", "abrasion", "-de → -sion"),
        ("lachen", "anlachen", "put an- in front"),
        ("Glück", "Unglück", "put Un- in front, switch the first letter's case"),
    ],
)
def test_edits(base, derived, described):
    assert str(edits.between(base, derived)) == described


@given(st.text("abAä", min_size=1, max_size=7), st.text("abAä", min_size=1, max_size=7))
def test_an_edit_makes_its_derived_word(base, derived):
    edit = edits.between(base, derived)
    assert edit.apply(base) == derived if edit else base[0] not in derived


@given(st.lists(st.text("abc", min_size=1, max_size=4), min_size=1), st.text("abc", max_size=3))
def test_the_lexicon_knows_what_can_follow(words, start):
    lexicon = Lexicon.__new__(Lexicon)
    lexicon.rows, lexicon._following = dict.fromkeys(words, (0,)), {}
    assert lexicon.following(start) == sorted(
        {w[len(start)] for w in words if w.startswith(start) and w != start}
    )


def test_ngram_probabilities_sum_to_one():
    model = ngram.Model([("ab", "ba"), ("bb", "ab"), ("a", "a")])
    alphabet = [chr(ord("a") + n) for n in range(ngram.ALPHABET)]
    assert sum(
        math.exp(model.log_probability("ab", letter)) for letter in alphabet
    ) == pytest.approx(1)


@pytest.mark.parametrize(
    "model",
    ["rules", "ngram", "hybrid", *(pytest.param(m, marks=neural) for m in ("lstm", "transformer"))],
)
def test_models_learn_a_rule_for_held_out_words(model, tmp_path):
    assert (ranked(model, language(), tmp_path, steps=300)["rank"] == 1).mean() > 0.85


def test_rules_are_readable(tmp_path):
    toy = language()
    lexicon = Lexicon(store(from_object(toy.frame), tmp_path / "space", VectorSettings(), "toy"))
    pairs = [Example(0, p.base, p.derived, toy.row_of[p.base], 0) for p in toy.pairs.itertuples()]
    best = max(
        (r for own in rules.induce(pairs, lexicon).values() for r in own.values()),
        key=lambda r: r.confidence,
    )
    assert (str(best.edit), best.right, best.tried) == (
        "-y → -iness",
        len(pairs) // 2,
        len(pairs) // 2,
    )


def test_vectors_decide_what_spelling_cannot(tmp_path):
    toy, random = language(), np.random.default_rng(1)
    toy.pairs["derived"] = [base + random.choice(["ness", "ity"]) for base in toy.pairs["base"]]
    toy.words = [base + end for base in toy.pairs["base"] for end in ("", "ness", "ity")]
    toy.vectors = random.standard_normal((len(toy.words), 30))
    toy.vectors[toy.pairs["derived"].map(toy.row_of)] += 2 * toy.vectors[::3]
    recall = {
        model: (ranked(model, toy, tmp_path)["rank"] == 1).mean() for model in ("rules", "hybrid")
    }
    assert recall["rules"] < 0.7 and recall["hybrid"] > 0.95


def test_an_answer_that_is_not_proposed_is_a_miss(tmp_path):
    toy = language()
    toy.words[toy.words.index(toy.pairs.loc[0, "derived"])] = toy.pairs.loc[0, "derived"] = "xyz"
    assert ranked("rules", toy, tmp_path)["rank"].isna().sum() == 1


def test_without_the_extra_the_cure_is_named_before_any_job(tmp_path):
    folder = toys.project(tmp_path)
    (folder / "sitecustomize.py").write_text("import sys; sys.modules['torch'] = None")
    output = toys.call(folder, "derivbench", "run", "spelling", status=2, PYTHONPATH=str(folder))
    assert "lstm needs PyTorch" in output and ".[neural]" in output
    assert not (folder / "work/store_space").exists()
    toys.call(folder, "derivbench", "run", "folds", PYTHONPATH=str(folder))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Tiny untrained models in folders, with a tokenizer of single letters."""
    import tokenizers
    import torch
    import transformers as hf

    torch.manual_seed(0)
    symbols = ["[UNK]", "[CLS]", "[SEP]", *"abcdefghijklmnopqrstuvwxyz :\n"]
    letters = tokenizers.Tokenizer(
        tokenizers.models.BPE({s: n for n, s in enumerate(symbols)}, [], unk_token="[UNK]")
    )
    letters.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    size = {
        "vocab_size": len(symbols),
        "hidden_size": 16,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
    }
    folder = tmp_path_factory.mktemp("models")
    built = {
        "bert": hf.BertModel(hf.BertConfig(**size)),
        "gpt": hf.GPT2LMHeadModel(hf.GPT2Config(**size)),
    }
    for name, model in built.items():
        model.save_pretrained(folder / name)
        hf.PreTrainedTokenizerFast(tokenizer_object=letters, unk_token="[UNK]").save_pretrained(
            folder / name
        )
    return folder


@neural
@pytest.mark.parametrize(
    ("pooling", "tokens"), [("mean", slice(1, -1)), ("first", [1]), ("last", [-2]), ("cls", [0])]
)
def test_an_encoder_embeds_each_word_as_if_alone(models, pooling, tokens):
    import torch

    from derivbench.spaces.training import encoder

    words, name = ["abc", "a", "haus", "xyz", "ßß"], str(models / "bert")
    ((listed, vectors),) = encoder.embed(
        words, EncoderSettings(encoder=name, layer=1, pooling=pooling), 1
    )
    tokenizer, model = pretrained.load("AutoModel", name)
    assert listed == words and not vectors[-1].any()
    for word, vector in zip(words[:-1], vectors, strict=False):
        states = model(
            torch.tensor([tokenizer(word)["input_ids"]]), output_hidden_states=True
        ).hidden_states
        np.testing.assert_allclose(vector, states[1][0, tokens].mean(0).detach(), atol=1e-5)


@neural
def test_a_shared_prompt_gives_the_plain_probabilities(models):
    import torch

    from derivbench.spelling.language_model import log_probabilities

    model = pretrained.load("AutoModelForCausalLM", str(models / "gpt"))[1]
    prompt, lines = [5, 6, 7], [[8, 9, 10, 11], [4, 5], [9, 9, 3]]
    for line, score in zip(lines, log_probabilities(model, prompt, lines), strict=True):
        logits = model(torch.tensor([prompt + line])).logits[0].log_softmax(1).detach().numpy()
        assert score == pytest.approx(
            sum(logits[2 + at, token] for at, token in enumerate(line)), abs=1e-4
        )


@neural
def test_the_track_and_an_encoder_space_in_the_workflow(models, tmp_path):
    spelling = {
        "models": ["rules", "pretrained"],
        "language_model": str(models / "gpt"),
        "shots": 2,
    }
    bert = {"language": "xx", "encoder": str(models / "bert"), "vocabulary": "toy"}
    toy = language()
    run = {"spaces": ["bert"], "folds": 2, "methods": ["baseline"]}
    folder = toys.project(tmp_path, toy, spaces={"bert": bert}, run=run, spelling=spelling)
    assert "R@1 altered" in toys.call(folder, "derivbench", "run", "spelling")
    scores, table = (
        pd.read_csv(folder / f"results/tables/{n}.tsv", sep="\t") for n in ("scores", "spelling")
    )
    assert list(table)[: scores.shape[1]] == list(scores) and set(scores["method"]) == {"baseline"}
    assert table["candidates"].tolist() == [len(toy.words) - 1] * 2
    assert table["pairs_altered"].tolist() == [Counter(b[-1] for b in toy.pairs["base"])["y"]] * 2
    assert table["recall@1"][0] > 0.95 and table["recall@5"][1] == 1
    spelled = pd.read_parquet(folder / "results/spelling.parquet").query("method == 'rules'")
    assert len(spelled.merge(toys.predictions(folder / "results"), on=["base", "fold"])) == 2 * len(
        toy.pairs
    )
    assert 'id="spelling"' in (folder / "results/report.html").read_text()
    assert "-y → -iness" in (folder / "results/tables/rules.md").read_text()


@neural
def test_the_language_model_is_kept_from_preferring_fragments(tmp_path, monkeypatch):
    """A stand-in that knows the answers a little, and charges for each letter as GPT-2 does."""
    from derivbench.spelling import language_model

    toy = language()
    toy.words = sorted({*toy.words, *(word[:2] for word in toy.words)})
    toy.vectors = np.random.default_rng(0).standard_normal((len(toy.words), 8))
    right = {f" {pair.base}: {pair.derived}\n" for pair in toy.pairs.itertuples()}

    def tokenizer(text, **options):
        return {"input_ids": text}

    def log_probabilities(model, prompt, lines):
        return [(line in right) - len(line) for line in lines]

    monkeypatch.setattr(language_model, "_loaded", lambda *_: (tokenizer, None))
    monkeypatch.setattr(language_model, "log_probabilities", log_probabilities)
    lexicon = Lexicon(store(from_object(toy.frame), tmp_path / "space", VectorSettings(), "toy"))
    pairs = [Example(0, p.base, p.derived, toy.row_of[p.base], 0) for p in toy.pairs.itertuples()]
    test = [
        p._replace(derived="", offered=(p.base[:2], p.derived, p.derived + "es")) for p in pairs
    ]
    found = language_model.spell(pairs[40:], test[:40], Context(lexicon, Spelling(), 0, 1))
    assert [max(scores, key=scores.get) for scores in found] == [p.derived for p in pairs[:40]]
