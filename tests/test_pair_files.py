import io
import unicodedata

import openpyxl
import pandas as pd
import pytest

from derivbench import InputError
from derivbench.config import limits
from derivbench.config.datasets import PairSettings
from derivbench.datasets.reading import read_pairs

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
