"""The files under paper/ compile into one document, fit it, and say what the run did."""

import re
import shutil
import subprocess

import pytest
import reported
from hypothesis import given
from hypothesis import strategies as st

from derivbench.results import markup
from derivbench.results.exhibits import Table
from derivbench.results.folder import Results
from derivbench.results.paper import latex, methods, references, tables
from derivbench.results.view import View

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
# The page of the ACL style: two columns of 7.7 cm, in Times at 11 points.
DOCUMENT = r"""\documentclass[11pt,twocolumn]{article}
\usepackage[a4paper,margin=2.5cm,columnsep=0.6cm]{geometry}
\usepackage[T1]{fontenc}
\usepackage{times,booktabs,graphicx,natbib}
\sloppy
\begin{document}
%s
\bibliographystyle{plainnat}
\bibliography{references}
\end{document}
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return reported.written(tmp_path_factory.getbasetemp())


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, input=b"")
    output = done.stdout.decode(errors="replace")
    assert done.returncode == 0, output
    return output


def compiled(folder, body):
    """The last log, and the document's text."""
    (folder / "document.tex").write_text(DOCUMENT % body, encoding="utf-8")
    run(folder, "pdflatex", "-halt-on-error", "-draftmode", "document")
    assert "Warning--" not in run(folder, "bibtex", "document")
    run(folder, "pdflatex", "-halt-on-error", "-draftmode", "document")
    log = run(folder, "pdflatex", "-halt-on-error", "document")
    return log, " ".join(run(folder, "pdftotext", "document.pdf", "-").split())


@needs_latex
def test_all_files_compile_into_one_document(results, tmp_path):
    folder = shutil.copytree(results.folder / "paper", tmp_path / "paper")
    files = [file.relative_to(folder) for file in sorted(folder.rglob("*.tex"))]
    log, text = compiled(folder, "\n".join(f"\\input{{{file}}}" for file in files))
    for complaint in ("undefined", "multiply", "Overfull", "Float too large", "Missing character"):
        assert complaint not in log
    assert "{=$\\x$} <b>_%&| ost' Xing" in text.replace("’", "'")
    assert "Müller & Thórr (2020)" in text and "\\input{no}" in text
    for figure in folder.rglob("figures/**/*.pdf"):
        assert b"/FontFile2" in figure.read_bytes() and b"/Type3" not in figure.read_bytes()
        width = re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", figure.read_bytes())[1]
        assert float(width) / 72 * 2.54 == pytest.approx(7.7)


@needs_latex
def test_a_huge_table_is_cut_into_parts_that_fit_and_every_known_source_compiles(results, tmp_path):
    header = ["Pattern", *(f"method{n}" for n in range(25))]
    rows = [[f"[{n}]" + "x" * 80, *(f"{n}.{m}" for m in range(25))] for n in range(50)]
    source = tables.floats(Table("huge", "Huge", header, rows))
    assert source.count("\\begin{table") > 2
    assert len(re.findall(r"& \d+\.\d+", source)) == 50 * 25
    grid = markup.Grid(["a_b", "5% & #1"], [["[x] \\input{no} ^~", "2‡*"]], notes=["a\n\\b"])
    shutil.copy(results.folder / "tables/main.tex", tmp_path)
    (tmp_path / "references.bib").write_text("\n".join(references.known_entries().values()))
    signs = latex.escape("".join(map(chr, range(0x250))).replace("", " "))
    body = f"{latex.MACROS}{source}\\input{{main}}{markup.latex(grid)}\n\n{signs}\\nocite{{*}}"
    log, text = compiled(tmp_path, body)
    assert "Float too large" not in log and "Radovanovi" in text


@given(st.text())
def test_any_text_has_balanced_braces_and_only_our_commands(text):
    escaped = latex.escape(text + "\\input")
    assert escaped.count("{") == escaped.count("}") and "\\input" not in escaped
    assert re.sub(r"\\derivbenchscript\{[^{}]*\}", "", escaped).isascii()
    assert not re.search(r"(?<!\\)[%&#]|\n", escaped)


def test_the_best_score_is_bold(results):
    source = (results.folder / "paper/tables/main.tex").read_text()
    rows = [line.split(" & ") for line in source.splitlines() if " & " in line]
    for at, dataset in enumerate(["first", "second"], 1):
        scores = results.scores[results.scores["dataset"] == dataset]["recall@5"]
        bold = [re.match(r"\\textbf\{(.*?)\}", row[at]) for row in rows]
        assert [found[1] for found in bold if found] == [f"{100 * scores.max():.1f}"] * (
            scores == scores.max()
        ).sum()


def test_the_paragraph_has_the_numbers_and_cites_exactly_the_bibliography(results):
    text = " ".join((results.folder / "paper/methods.tex").read_text().split())
    for fact in (
        "240 vectors of 16",
        "60 pairs of 2 patterns",
        "30 pairs of 1 pattern ",
        "10-fold",
    ):
        assert fact in text
    assert f"coverage 96.8\\%, {results.scores['candidates'][0]} candidates" in text
    cited = {key for keys in re.findall(r"citep\{(.*?)\}", text) for key in keys.split(",")}
    listed = re.findall(
        r"^@\w+\{([^\"].*),$", (results.folder / "paper/references.bib").read_text(), re.M
    )
    assert set(listed) == cited
    assert cited == {references.STUDY, "jegou-etal-2007-contextual", "derivbench", "first"}


def test_the_paragraph_claims_no_folds_that_were_not_used(results):
    changed = Results(results.folder)
    changed.run.configuration["datasets"] = {
        "first": {"protocol": "vecto"},
        "second": {"fold_column": "split", "reverse": True},
    }
    view = View(changed, {})
    text = " ".join(methods.paragraph(view, references.References(view)).split())
    assert "10-fold" not in text
    for fact in ("vecto's protocol", "own split", "the base from the derived word"):
        assert fact in text


def test_every_source_that_can_be_cited_exists():
    groups = [references.METHODS_AND_SCALINGS, references.TRAINERS, references.CATALOGUE]
    used = {key for group in groups for keys in group.values() for key in keys}
    assert used == {*references.known_entries(), references.SOFTWARE}


def test_a_catalogue_entry_is_known_by_its_text_and_not_by_its_name(results):
    changed = Results(results.folder)
    changed.run.methods, changed.run.scalings = ["ridge2", "3cosmul3"], ["none"]
    morphynet = next(
        t for t, keys in references._keys_by_cite_text().items() if "morphynet" in keys[0]
    )
    changed.run.citations = {"datasets": {"second": morphynet}}
    assert references.References(View(changed, {})).keys == [
        "batsuren-etal-2021-morphynet",
        "levy-goldberg-2014-linguistic",
    ]
