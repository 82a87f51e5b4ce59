import contextlib
import gzip
import random
from xml.etree import ElementTree

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from derivbench import InputError
from derivbench.config import limits
from derivbench.config.spaces import SpaceSpec
from derivbench.corpora import formats, reading


def table(*rows):
    return "".join(row.replace(" ", "\t") + "\n" for row in rows)


CONLLU = "# text = Sie lacht ihn im Haus an\n" + table(
    "1 Sie sie PRON PPER _ 2 nsubj _ _",
    "2 lacht lachen VERB VVFIN _ 0 root _ _",
    "3-4 im _ _ _ _ _ _ _ _",
    "3 in in ADP APPR _ 4 case _ _",
    "4 Haus Haus NOUN NN _ 2 obl _ _",
    "4.1 lacht lachen VERB _ _ _ _ 2:conj _",
    "5 an an ADP PTKVZ _ 2 compound:prt _ _",
    "",
    "1 Hör aufhören VERB VVIMP _ 0 root _ _",
    "2 auf auf ADP PTKVZ _ 1 compound:prt _ _",
)
CONLLU_PLUS = "# global.columns = ID LEMMA FORM\n" + table("1 Haus Häuser", "2 unknown AZ")
DUTCH = table(
    "1 sloot af_sluiten VERB _ _ 0 root _ _",
    "2 kinderboeken kind_boek NOUN _ _ 1 obj _ _",
    "3 af af ADP _ _ 1 compound:prt _ _",
    "4 a_b a_b X _ _ 1 dep _ _",
)
HUNGARIAN = table(
    "1 elmondta el+mond VERB _ _ 0 root _ _",
    "2 ment megy VERB _ _ 1 conj _ _",
    "3 meg meg PART _ _ 2 compound:preverb _ _",
)
# Mate fills only the predicted columns, and numbers the sentences.
MATE = table(
    "7_1 Er _ er _ PPER _ nom -1 2 _ SB _ _",
    "7_2 lacht _ lachen _ VVFIN _ sg -1 0 _ -- _ _",
    "7_3 an _ an _ PTKVZ _ _ -1 2 _ SVP _ _",
    "8_1 Ja _ ja _ PTKANT _ _ -1 0 _ -- _ _",
)
CONLL_2009 = table(
    "1 lacht lachen x VVFIN x _ _ 0 0 -- -- _ _", "2 an an x PTKVZ x _ _ 1 0 SVP x _ _"
)
CONLL_X = table(
    "1 Sie Sie|sie P PPER - 2 SB - -",
    "2 chattet <unknown> V VVFIN - 0 ROOT - -",
    "3 die d A ART - 2 OA - -",
    "4 an an P PTKVZ - 2 SVP - -",
)
VERTICAL = '<s id="1">\nHäuser\tNN\tHaus\nxyz\tNE\t<unknown>\n</s>\n<s>\ngeht\tVVFIN\tgehen\n</s>'
TREETAGGER = table(
    *["lacht VVFIN lachen", "Häuser NN |Haus|", ", $, ,", "die PRELS die", "stehen VVFIN stehen"],
    *[", $, ,", "an PTKVZ an", ". $. .", "ab PTKVZ ab", "3 CARD @card@", "&amp; KON (unknown)"],
)
TEI = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE TEI SYSTEM "tei.dtd">
<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><title>Titel</title></teiHeader>
<text><castList><castItem>Anna</castItem></castList><head>Erster Akt</head>
<sp><speaker>ANNA</speaker><p>Ich <hi>l</hi>ache<note>Fußnote</note> <stage>leise</stage>
dich an.</p><lg><l>Grün</l><l>und sch&ouml;n</l></lg></sp>
<p><choice><sic>Hsua</sic><corr>Haus</corr></choice> Gar-<lb/>
ten Ein-<lb/>und Aus<lb break="no"/>gang Nord-<lb/>Süd<lb/>Ende</p></text></TEI>"""


def sentences(tmp_path, name, content, **settings):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    spec = SpaceSpec.parse({"language": "de", "corpus": path} | settings)
    lines = "".join(reading.blocks(path, spec)).split("\n")
    return [" ".join(line.split()) for line in lines if line.strip()]


CASES = [
    ("c.txt", "„Ho\u0308r's, A-Held!“ - हिन्दी\r\nJa.", {}, ["Hör's A-Held हिन्दी", "Ja"]),
    ("c.txt", "Waſſer ſcho\u0364n ﬂie\xadßt", {}, ["Wasser schön fließt"]),
    ("c.txt", "Ja , so.\n", {"tokenize": False, "lowercase": True}, ["ja , so."]),
    ("c.txt", "IRMAK İyi", {"language": "tr", "lowercase": True}, ["ırmak iyi"]),
    ("c.txt", "<s> a <unk> </s>\n", {"tokenize": False}, ["<s> a <unk> </s>"]),
    ("c.txt", "a b\nc\na  b.\n", {"deduplicate": True}, ["a b", "c"]),
    ("c.txt.gz", gzip.compress(b"s\xfc\xdf", mtime=0), {"encoding": "latin-1"}, ["süß"]),
    ("c.txt", "süß".encode("utf-16"), {"encoding": "utf-16"}, ["süß"]),
    ("deu-sentences.txt", "1\tEs regnet.\n2\t3 Tage.\n", {}, ["Es regnet", "3 Tage"]),
    ("c.conllu", CONLLU, {}, ["sie anlachen in Haus", "aufhören"]),
    ("unnamed", "\ufeff" + CONLLU, {"encoding": "utf8"}, ["sie anlachen in Haus", "aufhören"]),
    ("c.conllu", CONLLU, {"tokens": "word"}, ["Sie anlacht in Haus", "aufhör"]),
    ("c.conllu", CONLLU, {"language": "en"}, ["sie lachen in Haus an", "aufhören auf"]),
    ("c.conllu", CONLLU, {"tokens": "lemma_POS", "lowercase": True},
     ["sie_PRON anlachen_VERB in_ADP haus_NOUN", "aufhören_VERB"]),
    ("c.conllup", CONLLU_PLUS, {}, ["Haus AZ"]),
    ("c.conllu", DUTCH, {"language": "nl"}, ["afsluiten kinderboek a_b"]),
    ("c.conllu", HUNGARIAN, {"language": "hu"}, ["elmond megmegy"]),
    ("c.conll", MATE, {"tokens": "lemma_POS"}, ["er_PPER anlachen_VVFIN", "ja_PTKANT"]),
    ("c.conll09", CONLL_2009, {"tokens": "lemma_POS", "word_classes": True}, ["anlachen_V"]),
    ("c.conll", CONLL_X, {"tokens": "lemma_POS", "word_classes": True}, ["Sie_X anchattet_V d_X"]),
    ("c.vert", VERTICAL, {"tokens": "lemma_POS"}, ["Haus_NN xyz_NE", "gehen_VVFIN"]),
    ("tagged.txt", TREETAGGER, {}, ["anlachen Haus , die stehen , . ab 3 &"]),
    ("c.vert", "Häuser\tHaus-n\n", {"columns": ["word", "lempos"]}, ["Haus"]),
    ("c.txt", "a\nb\n\nc\n", {"corpus_format": "vertical"}, ["a b", "c"]),
    ("c.xml", TEI.encode("latin-1"), {},
     ["Erster Akt", "leise", "Ich lache dich an", "Grün und schön",
      "Haus Garten Ein und Ausgang Nord-Süd Ende"]),
    ("wiki_00", "<doc><a>x</a>y <by>z</by></doc>\n<doc>w</doc>", {"skip_elements": ["by"]},
     ["xy", "w"]),
    ("c.xml", "<r><speech>Ja</speech><speech>Nein <x>do</x>ch</speech></r>", {},
     ["Ja", "Nein doch"]),
]  # fmt: skip


@pytest.mark.parametrize(("name", "content", "settings", "expected"), CASES)
def test_corpus_formats(tmp_path, monkeypatch, name, content, settings, expected):
    assert sentences(tmp_path, name, content, **settings) == expected
    monkeypatch.setattr(formats, "BLOCK", 7)  # every boundary between blocks is harmless
    assert sentences(tmp_path, name, content, **settings) == expected


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("name", "content", "settings", "cause"),
    [
        ("c.txt", "a\nb\nsüß ".encode("latin-1"), {}, "line 3.*set `encoding`"),
        ("c.txt", "a b".encode("utf-16-le"), {}, "utf-16"),
        ("c.txt", "a", {"encoding": "rot13"}, "unknown"),
        ("c.txt", "a b", {"tokens": "lemma"}, "lemmatizer"),
        ("c.conllu", "\n1\tHaus\n", {}, "line 2: 2 columns"),
        ("c.conllu", table("x a a a a a a a"), {}, "line 1: expected a token's number"),
        ("c.vert", "Haus\tNN\n", {"tokens": "lemma"}, "line 1: no lemma column"),
        ("c.conllu", CONLLU, {"columns": ["lemma"]}, "`columns` applies only"),
        ("c.xml", "<a>\n<b></a>", {}, "line 2: not well-formed XML"),
        ("c.xml", f'<!DOCTYPE a [<!ENTITY e0 "ha ">{LAUGHS}]><a>&e9;</a>', {}, "amplification"),
    ],
)
def test_a_fault_is_named(tmp_path, name, content, settings, cause):
    with pytest.raises(InputError, match=cause):
        sentences(tmp_path, name, content, **settings)


def test_xml_reads_no_other_file(tmp_path):
    (other := tmp_path / "other.txt").write_text("private")
    document = f'<!DOCTYPE a [<!ENTITY x SYSTEM "{other.as_uri()}">]><a>public &x;</a>'
    assert sentences(tmp_path, "c.xml", document) == ["public"]


def test_one_endless_line_is_cut_between_words(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "BLOCK", 50)
    monkeypatch.setattr(limits, "LINE_BYTES", 21)
    for name, text in ("text8", "alpha beta " * 100), ("c.xml", f"<p>{'alpha beta ' * 100}</p>"):
        lines = sentences(tmp_path, name, text)
        assert len(lines) > 10 and " ".join(lines).split() == ["alpha", "beta"] * 100


WORDS = st.text("abcßüЖé語", min_size=1, max_size=6)


@given(
    st.lists(st.lists(WORDS, min_size=1, max_size=6), min_size=1, max_size=6),
    st.sampled_from(["utf-8", "utf-16", "gb18030"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_other_programs_write_is_read_back(tmp_path, lines, encoding, ending):
    expected = [" ".join(line) for line in lines]
    root = ElementTree.Element("text")
    for line in expected:
        ElementTree.SubElement(root, "p").text = line
    document = ElementTree.tostring(root, encoding)
    assert sentences(tmp_path, "c.xml", document, encoding=encoding) == expected
    as_ascii = ElementTree.tostring(root)
    assert sentences(tmp_path, "c.xml", as_ascii) == expected

    conllu = ""
    for line in lines:
        rows = pd.DataFrame({"word": "x", "lemma": line} | dict.fromkeys("abcdefg", "_"))
        rows.index += 1
        conllu += rows.to_csv(sep="\t", header=False, lineterminator=ending) + ending
    assert sentences(tmp_path, "c.conllu", conllu.encode(encoding), encoding=encoding) == expected


@pytest.mark.parametrize(("name", "content", "settings", "_"), CASES)
def test_a_damaged_file_gives_tokens_or_a_clear_error(tmp_path, name, content, settings, _):
    generator = random.Random(name)
    whole = content.encode() if isinstance(content, str) else content
    for _ in range(40):
        damaged = bytearray(whole)
        for _ in range(generator.randint(1, 4)):
            at = generator.randrange(len(damaged) + 1)
            inserted = generator.choices(b"\t\n\r <>/&#|_+-019\0\xc3\xff", k=generator.randrange(3))
            damaged[at : at + generator.choice([0, 1, 1, 5, 10_000])] = inserted
        with contextlib.suppress(InputError):
            sentences(tmp_path, name, bytes(damaged), **settings)
