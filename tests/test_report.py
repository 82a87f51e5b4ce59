import re
import shutil
import subprocess

import openpyxl
import pytest
from playwright.sync_api import expect, sync_playwright

import toy as toys
from derivbench import evaluate
from derivbench.results import explorer, markup

HOSTILE = {"bäse0": "</script><script>alert(1)</script>", "anbäse0": "=1+1", "bäse1": "<img src=x>"}
LABEL = "{=$\\x$} <b>_%&|"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    toy = toys.make()
    pairs = toy.pairs.replace(HOSTILE | {"-ly": LABEL, "anbäse0": "=1+1"})
    pairs.loc[0, "base"] = "<script>alert(2)"
    pairs.loc[len(pairs)] = ["an-", "<img src=x>", "=1+1"]
    frame = toy.frame.rename(index=HOSTILE | {"bäse0": "<script>alert(2)"})
    return evaluate({"my_space": frame}, pairs, out=tmp_path_factory.mktemp("out"))


@pytest.fixture
def page(results):
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        events = []
        for name in ("console", "pageerror", "dialog", "request"):
            page.on(name, lambda event: events.append(event))
        page.goto(address := (results.folder / "report.html").as_uri())
        yield page
        assert [e for e in events if not getattr(e, "url", "").startswith((address, "data:"))] == []


def test_the_explorer_finds_a_pair_with_its_rank(page, results):
    ranks = results.predictions.set_index(["method", "scaling", "derived"])["rank"].sort_index()
    rows = page.locator("#pairs tbody tr")
    page.locator("#search").focus()
    page.keyboard.type("anbäse17")
    expect(rows).to_have_count(1)
    expect(rows.locator("td").nth(1)).to_contain_text(
        f"rank {ranks['bestadd5', 'ls15', 'anbäse17']}"
    )
    expect(rows.locator("td").nth(1)).to_contain_text("Exemplars: ")
    page.fill("#search", "=1+1")
    expect(rows.first).to_contain_text("<img src=x> → =1+1")
    page.fill("#search", "")
    page.select_option("#second", label="baseline")
    page.select_option("#show", "first")
    wins = (
        (ranks["bestadd5", "ls15"].to_numpy() <= 5) & (ranks["baseline", "none"].to_numpy() > 5)
    ).sum()
    expect(page.locator("#count")).to_contain_text(f"{wins} of 60 pairs")


def test_the_page_shows_the_scores_and_fits_a_phone(page, results):
    best = results.scores.iloc[-1]
    expect(page.locator("#scores .card tr").last).to_contain_text(f"{100 * best['recall@5']:.1f}")
    expect(page.locator("#coverage")).to_contain_text(HOSTILE["bäse0"])
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_large_run_shows_a_sample(results, monkeypatch):
    data = explorer._data(results, results.run.experiments[0], 0.25)
    assert 10 < len(data["pairs"]) < 20 and data["total"] == 60
    assert {len(one["ranks"]) for one in data["configurations"]} == {len(data["pairs"])}


def test_words_stay_text_in_every_file(results):
    book = openpyxl.load_workbook(results.folder / "tables/tables.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert LABEL in [cell.value for cell in cells]
    assert "f" not in {cell.data_type for cell in cells}
    for table in (results.folder / "tables").glob("*.tsv"):
        assert re.fullmatch(r"[\w@.\t\n-]*", table.read_text())
    for table in (results.folder / "tables").glob("*.md"):
        assert "<" not in table.read_text()
    assert r"{=\$\\x\$} &lt;b&gt;\_%&amp;\|" in (results.folder / "tables/patterns.md").read_text()
    figures = {path.suffix for path in (results.folder / "figures").rglob("*.*")}
    assert figures == {".pdf", ".png"}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(results, tmp_path):
    shutil.copy(results.folder / "tables/main.tex", tmp_path)
    grid = markup.Grid(
        ["a_b", "5% & #1"], [[LABEL, "1†"], ["[x] \\input{no} ^~", "2‡*"]], notes=["a\n\\b"]
    )
    (tmp_path / "odd.tex").write_text(markup.latex(grid))
    paper = r"\documentclass{article}\begin{document}\input{main}\input{odd}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, input=b""
    )
    assert done.returncode == 0, done.stdout.decode()
