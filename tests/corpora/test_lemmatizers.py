import pytest

from derivbench import InputError
from derivbench.config.spaces import SpaceSpec
from derivbench.corpora import annotation


def spec_of(**settings):
    return SpaceSpec.parse({"language": "de", "corpus": "c", "lemmatizer": "simplemma"} | settings)


def lemmas(tmp_path, text, shards=1, **settings):
    spec = spec_of(**settings)
    (tmp_path / "c.txt").write_text(text, encoding="utf-8")
    annotation.extract(tmp_path / "c.txt", spec, tmp_path / "text")
    files = [tmp_path / f"shard{shard}" for shard in range(shards)]
    for shard, file in enumerate(files):
        annotation.annotate(tmp_path / "text", spec, shard, shards, file)
    return "".join(annotation.blocks(files, spec)).rstrip("\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sie lacht ihn an.", "sie anlachen er"),
        ("Lachte sie ihn an und stand auf?", "anlachen sie er und aufstehen"),
        ("Er sah den Mann, der dort steht, an.", "er ansehen der Mann der dort stehen"),
        ("Wir gehen davon aus, ihn anzulachen.", "wir ausgehen davon er anlachen"),
        ("Sie denkt an ihn. Er geht auf und ab.", "sie denken an er er gehen auf und ab"),
        ("Sie lacht. Von Anfang an.", "sie lachen von Anfang an"),
        ("Fragen Sie! Fragen sind gut.", "fragen sie Frage sein gut"),
        ("Er theilte die Thür mit.", "er mitteilen der Tür"),
        ("getheilt probirte Waſſer Fluß Flusses", "teilen probieren Wasser Fluss Fluss"),
        ("Theater Thron Maße Masse Füße aussah", "Theater Thron Maß Masse Fuß aussehen"),
    ],
)
def test_german(tmp_path, text, expected):
    assert lemmas(tmp_path, text) == expected


def test_settings(tmp_path):
    text = "Sie lacht die schöne Thür an."
    assert lemmas(tmp_path, text, tokens="lemma_POS") == "sie_X anlachen_V der_X schön_A Tür_N"
    assert lemmas(tmp_path, text, join_particles=False) == "sie lachen der schön Tür an"
    assert lemmas(tmp_path, text, modernize=False, lowercase=True) == "sie anlachen der schön thür"


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("nl", "Hij sloot de deuren af.", "hij afsluiten de deur"),
        ("sv", "Hvad gaf hon upp?", "vad ge hon upp"),
        ("en", "Dogs gave up.", "dog give up"),
    ],
)
def test_other_languages(tmp_path, language, text, expected):
    assert lemmas(tmp_path, text, language=language) == expected


def test_shards_do_not_change_the_text(tmp_path):
    text = "".join(f"{'Häuser ' * (n % 5)}{n} stehen auf.\n" for n in range(9))
    whole = lemmas(tmp_path, text)
    assert whole.count("aufstehen") == 9
    assert all(lemmas(tmp_path, text, shards) == whole for shards in (2, 7, 40))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"language": "xx"}, "no dictionary"),
        ({"language": "sv", "tokens": "lemma_POS"}, "only German"),
        ({"language": "sv", "join_particles": True}, "only in de, nl, hu"),
        ({"tokens": "word"}, "discard"),
        ({"lemmatizer": "spacy"}, "spacy_model"),
        ({"lemmatizer": "spacy", "spacy_model": "absent"}, "spacy"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        lemmas(tmp_path, "a", **settings)


def test_spacy(tmp_path):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("de")
    nlp.add_pipe("lemmatizer", config={"mode": "lookup"}).lookups.add_table("lemma_lookup", {})
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{"TEXT": "teilte"}]], {"LEMMA": "teilen", "POS": "VERB", "TAG": "VVFIN"})
    nlp.to_disk(tmp_path / "model")
    settings = {"lemmatizer": "spacy", "spacy_model": str(tmp_path / "model")}
    tagged = lemmas(tmp_path, "Er theilte es.\n\nJa!", tokens="lemma_POS", **settings)
    assert tagged == "Er_X teilen_VERB es_X\nJa_X"

    from derivbench.corpora.parser import ParsingLemmatizer

    parsed = spacy.tokens.Doc(
        nlp.vocab,
        words=["lacht", "ihn", "an", "."],
        lemmas=["lachen", "er", "an", "--"],
        pos=["VERB", "PRON", "ADP", "PUNCT"],
        heads=[0, 0, 0, 0],
        deps=["ROOT", "oa", "svp", "punct"],
    )
    tokens = ParsingLemmatizer(settings["spacy_model"], "de", True, True).tokens(parsed)
    assert tokens == ["anlachen_VERB", "er_PRON", "", ""]
