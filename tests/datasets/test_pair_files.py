import gzip
import io
import unicodedata

import openpyxl
import pandas as pd
import pytest

from derivbench import InputError
from derivbench.config import limits
from derivbench.config.datasets import PairSettings
from derivbench.datasets.reading import read_pairs
from samples import archived

ROWS = [["-chen", "Haus", "Häuschen"], ["-ly", "null", "NA"], ["an-", "grüßen", "angrüßen"]]
HEADER = ["pattern", "base", "derived"]


def joined(separator="\t", header=HEADER, rows=ROWS):
    return "".join(separator.join(row) + "\n" for row in [header, *rows])


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def read(tmp_path, content, **settings):
    (tmp_path / "pairs").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_pairs(tmp_path / "pairs", PairSettings.parse(settings))


FORMS = {
    **{
        repr(separator): joined(separator)
        for separator in ("\t", ",", ";", " ", "   ", " , ", " | ")
    },
    **{code: joined(";").encode(code) for code in ("utf-8-sig", "utf-16", "cp1252")},
    "utf-16-be": ("\ufeff" + joined()).encode("utf-16-be"),
    "decomposed": unicodedata.normalize("NFD", joined()),
    "crlf": joined().replace("\n", "\r\n"),
    "cr": joined().replace("\n", "\r"),
    "header case": joined(header=["Pattern", " BASE ", "Derived"]),
    "column order": joined(header=HEADER[::-1], rows=[row[::-1] for row in ROWS]),
    "padded": joined(" \t\u00a0"),
    "empty rows": joined(",").replace("\n", "\n\n,,\n"),
    "empty columns": "," + joined(",").replace("\n", ",,\n,"),
    "title": 'My "pairs, base forms\n\n' + joined(","),
    "excel hint": "sep=;\n" + joined(";"),
    "quoted": '"' + joined('","').replace("\n", '"\n"')[:-1],
    "concatenated": joined(rows=[ROWS[0], HEADER, *ROWS[1:]]),
    "comment": joined().replace("\n", "\n# checked\n", 1),
    "gzip": gzip.compress(joined().encode()),
    "workbook in a zip": archived("zip", {"p.xlsx": workbook(pairs=[HEADER, *ROWS])}),
    "xlsx": workbook(notes=[["about"]], pairs=[["Title"], [], HEADER, ROWS[0], [], *ROWS[1:]]),
    "parquet": pd.DataFrame(ROWS, columns=HEADER).to_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_pairs_as_people_save_them(tmp_path, form, caplog):
    assert read(tmp_path, FORMS[form]).to_numpy().tolist() == ROWS
    assert not caplog.records


@pytest.mark.parametrize("shift", range(3))
def test_a_long_list_is_decoded_as_a_whole(tmp_path, shift, caplog):
    rows = [["x" * shift + "s", "あ" * 2000, "ぁ"]]
    assert read(tmp_path, joined(rows=rows)).to_numpy().tolist() == rows
    assert not caplog.records


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (joined().replace("-ly", "#NAME?"), "line 3: .*spreadsheet"),
        (workbook(a=[HEADER, ["#NAME?", "a", "b"]]), "line 2: .*spreadsheet"),
        (workbook(a=[HEADER, ["un-", True, "untrue"]]), "line 2: a spreadsheet turned"),
        (workbook(a=[HEADER, *ROWS], b=[HEADER, *ROWS]), "set `sheet`"),
        (joined().replace("base", "stem"), "no header with the column base"),
        (joined().replace("null", ""), "line 3: the base is empty"),
        (joined(",").replace("NA", "a,b"), "line 3: more cells"),
        (joined(",").replace("NA", '"NA'), "line 3: .*quote"),
        (joined(header=[*HEADER, "Base"]), "two columns are called 'base'"),
        (joined(rows=[]), "lists no pairs"),
        ("\n\n", "empty"),
        (joined() + "x" * limits.LINE_BYTES, "limit"),
        (b"PK\x03\x04 cut", "xlsx"),
        (b"\x00\x01\x02\x03" * 9, "not text"),
    ],
    ids=lambda value: value[-25:] if isinstance(value, str) else "",
)
def test_bad_lists_name_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_the_number_of_pairs_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PAIRS", 2)
    with pytest.raises(InputError, match="limit of 2 pairs"):
        read(tmp_path, joined())


def test_columns_are_mapped_and_the_rest_carried(tmp_path):
    content = joined(
        header=["Affix", "stem", "derived", "base"], rows=[[*row, "x"] for row in ROWS]
    )
    pairs = read(tmp_path, content, columns={"pattern": "affix", "base": "STEM"})
    assert list(pairs) == [*HEADER, "input_base"]
    assert pairs.to_numpy().tolist() == [[*row, "x"] for row in ROWS]


def test_columns_by_place_need_no_header(tmp_path):
    content = "".join(f"{d} {b} {p}\n" for p, b, d in ROWS)
    assert (
        read(tmp_path, content, columns={"pattern": 3, "base": 2, "derived": 1}).to_numpy().tolist()
        == ROWS
    )


def test_a_sheet_is_chosen_by_name(tmp_path):
    content = workbook(a=[HEADER, ROWS[0]], b=[HEADER, ROWS[1]])
    assert read(tmp_path, content, sheet="b").to_numpy().tolist() == ROWS[1:2]


def test_a_folder_has_one_file_per_pattern(tmp_path):
    (tmp_path / "D01 [noun+less].txt").write_text("arm\tarmless/harmless\n\n")
    (tmp_path / "un.txt").write_text("able unable\n")
    (tmp_path / "README.txt").write_text("Three words here\n")
    assert read_pairs(tmp_path, PairSettings()).to_numpy().tolist() == [
        ["D01 [noun+less]", "arm", "armless/harmless"], ["un", "able", "unable"],
    ]  # fmt: skip


def test_analogies_give_each_pair_once(tmp_path):
    content = "// licence\n: adverb\ncalm calmly rare rarely\nrare rarely calm calmly\n"
    assert read(tmp_path, content).to_numpy().tolist() == [
        ["adverb", "calm", "calmly"], ["adverb", "rare", "rarely"],
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("selection", "patterns"),
    [
        ({"largest": 1}, {"-het N"}),
        ({"min_pairs": 2}, {"-het N"}),
        ({"patterns": ["o-"]}, {"o- J", "o- N"}),
    ],
)
def test_morphynet_by_name_or_size(tmp_path, selection, patterns):
    lines = [
        "x xhet J N het suffix",
        "y yhet J N het suffix",
        "x ox J J o prefix",
        "z oz N N o prefix",
    ]
    content = "\n".join(lines).replace(" ", "\t")
    assert set(read(tmp_path, content, format="morphynet", **selection)["pattern"]) == patterns


@pytest.mark.parametrize(
    ("name", "pairs", "patterns"),
    [("pv-open", 1285, 7), ("kisselew-open", 1729, 6), ("lazaridou-open", 7677, 18),
     ("lazaridou", 7449, 18), ("derivbase", 25557, 59)],
)  # fmt: skip
def test_the_catalogue_reads_its_lists(name, pairs, patterns, request):
    from derivbench.config.project import load
    from derivbench.io.cache import fetch

    if not name.endswith("-open"):
        request.getfixturevalue("mirror")
    spec = load({}).datasets[name]
    listed = read_pairs(fetch(spec.pairs), spec)
    assert (len(listed), listed["pattern"].nunique()) == (pairs, patterns)


GLOSSES = ["ok", '"not so', "fine", '5" wide', 'a "b" c', "last"]


def glossed(separator, glosses):
    rows = [["un-", f"a{n}", f"una{n}", gloss] for n, gloss in enumerate(glosses)]
    return joined(separator, [*HEADER, "gloss"], rows)


@pytest.mark.parametrize("separator", "\t,;")
def test_an_unpaired_quote_swallows_no_rows(tmp_path, separator):
    assert read(tmp_path, glossed(separator, GLOSSES))["gloss"].tolist() == GLOSSES
    with pytest.raises(InputError, match="line 3: a quote opens here and closes in line 5"):
        read(tmp_path, glossed(separator, ["ok", '"not so', "fine", 'said he"', "last"]))


def test_a_quoted_cell_may_run_over_lines(tmp_path):
    pairs = read(tmp_path, glossed(",", ["ok", '"one, two\nthree"', "last"]))
    assert pairs["gloss"].tolist() == ["ok", "one, two\nthree", "last"]


@pytest.mark.parametrize("actual", ["cp1250", "utf-8", "utf-16"])
def test_an_encoding_is_that_of_a_list_which_is_not_utf8(tmp_path, actual):
    rows = [["-ník", "řeč", "řečník"]]
    pairs = read(tmp_path, joined(rows=rows).encode(actual), encoding="windows-1250")
    assert pairs.to_numpy().tolist() == rows


def test_a_stray_byte_costs_only_its_word(tmp_path, capsys):
    pairs = read(tmp_path, joined().encode() + b"un-\tcaf\xe9\tx\n", encoding="utf8")
    assert pairs.to_numpy().tolist() == [*ROWS, ["un-", "caf\ufffd", "x"]]
    assert "line 5: a byte that is not utf8" in capsys.readouterr().err
    with pytest.raises(InputError, match="line 2: a byte that is not utf8"):
        read(tmp_path, joined().encode("cp1252"), encoding="utf8")


def test_morphynet_is_recognised_and_may_have_blanks(tmp_path, capsys):
    content = "x\txhet\tJ\tN\thet\tsuffix\n \tniex\tN\tN\tnie\tprefix\n"
    assert read(tmp_path, content)["pattern"].tolist() == ["-het N"]
    assert "line 2: skipped" in capsys.readouterr().err


BATS = {
    "B/metadata.json": b"{}",
    "B/1_infl/I01 [pl].txt": b"car\tcars\r\n",
    "B/2_der/D01 [less].txt": b"arm\tarmless\n",
    "B/2_der/D02 [un].txt": b"able\tunable/disabled\n",
}


@pytest.mark.parametrize("kind", ["zip", "tar"])
@pytest.mark.parametrize(
    ("member", "bases"),
    [(None, "car arm able"), ("2_der", "arm able"), ("*D0*", "arm able"), ("D02 [un].txt", "able")],
)
def test_bats_in_an_archive(tmp_path, kind, member, bases):
    pairs = read(tmp_path, archived(kind, BATS), member=member)
    assert pairs["base"].tolist() == bases.split()
    assert pairs["pattern"].iloc[-1] == "D02 [un]"


def test_one_file_of_bats(tmp_path):
    (tmp_path / "D01 [less].txt").write_text("arm\tarmless\nend\tendless\n")
    pairs = read_pairs(tmp_path / "D01 [less].txt", PairSettings())
    assert pairs.to_numpy().tolist()[0] == ["D01 [less]", "arm", "armless"]
    with pytest.raises(InputError, match="no header with the column pattern"):
        read(tmp_path, "base\tderived\narm\tarmless\n")


def test_an_archive_of_several_tables_needs_a_member(tmp_path):
    content = archived("zip", {"a.tsv": joined().encode(), "b.tsv": joined().encode()})
    with pytest.raises(InputError, match="set `member`"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "setting"),
    [
        (archived("zip", BATS), {"columns": {"base": "derived", "derived": "base"}}),
        (": a\nb c d e\n", {"columns": {"base": 2}}),
        (": a\nb c d e\n", {"sheet": "a"}),
        (joined(), {"sheet": "a"}),
        (joined(), {"member": "a"}),
        (FORMS["xlsx"], {"encoding": "cp1250"}),
        (FORMS["parquet"], {"sheet": "a"}),
    ],
    ids=range(7),
)
def test_a_setting_that_cannot_apply_is_named(tmp_path, content, setting):
    with pytest.raises(InputError, match=f"`{next(iter(setting))}` cannot apply"):
        read(tmp_path, content, **setting)
