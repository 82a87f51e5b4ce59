"""What the report says, and the files beside it. test_browser.py uses the page."""

import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import reported
from bs4 import BeautifulSoup
from matplotlib.colors import to_rgb

import toy as toys
from derivbench.results import coverage, figures, questions, report
from derivbench.results.folder import Results
from derivbench.results.questions import claims, recall
from derivbench.results.view import View

STORED = toys.REPOSITORY / "tests/stored/1/results"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return reported.written(tmp_path_factory.getbasetemp())


@pytest.fixture
def undrawn(monkeypatch):
    """Saving figures is most of a report's time."""

    def save(figure, stem):
        stem.parent.mkdir(parents=True, exist_ok=True)
        Path(f"{stem}.pdf").touch()
        return b""

    monkeypatch.setattr(figures, "save", save)


def page_of(folder):
    return BeautifulSoup((folder / "report.html").read_text(encoding="utf-8"), "html.parser")


def test_words_stay_text_in_every_file(results):
    book = openpyxl.load_workbook(results.folder / "tables/tables.xlsx")
    assert {"main", "scores", "controls", "errors", "offsets"} <= set(book.sheetnames)
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert reported.LABEL in [cell.value for cell in cells]
    assert "f" not in {cell.data_type for cell in cells}
    for table in (results.folder / "tables").glob("*.tsv"):
        assert re.fullmatch(r"[\w@.\t\n-]*", table.read_text())
    for table in (results.folder / "tables").glob("*.md"):
        assert "<" not in table.read_text()
    page = page_of(results.folder)
    assert reported.SCRIPT in page.select_one("#dropped").text
    assert len(page.select("script")) == 2


def test_each_analysis_has_an_answer_a_figure_and_folded_detail(results):
    page = page_of(results.folder)
    for name in ("controls-question", "patterns", "frequency", "errors", "offsets"):
        section = page.select_one(f"section#{name}")
        assert section.select(".answers dd") and section.select("img"), name
        assert section.select("details:not([open]) table"), name
    drawn = [path.suffix for path in (results.folder / "figures").rglob("*.*")]
    assert drawn.count(".pdf") == drawn.count(".png") == len(page.select("img"))


def test_a_space_that_carries_spelling_is_marked_wherever_its_scores_stand(
    results, tmp_path, undrawn
):
    marked = Results(results.folder)
    marked.run.probes["my_space"] |= {"carries_spelling": True, "score": 0.5}
    for claim in marked.run.claims:
        claim["on"] += " §"
    report.write(marked, {}, tmp_path)
    page = page_of(tmp_path)
    names = page.select("td, h3, .answers dt, option")
    shown = {node.text for node in names if re.match("first|second", node.text)}
    assert shown == {"first §", "second §"}
    assert all("§" in node.text for node in page.select("section:not(#hubness) figcaption"))
    for table in (tmp_path / "paper/tables").glob("*.tex"):
        assert "my\\_space carries spelling" in table.read_text(), table.name


def test_no_home_folder_and_no_password_is_shown(results, tmp_path, undrawn, monkeypatch):
    monkeypatch.setenv("HOME", "/srv/carol")
    private = Results(results.folder)
    private.run.configuration["modules"] = ["/srv/carol/m.py", "../../home/carol/n.py"]
    private.run.datasets["first"] = {"https://carol:hunter2@x.org/p.tsv?key=hunter2": "0" * 64}
    private.run.experiments[0].note = "from /srv/carol/vectors"
    report.write(private, {}, tmp_path)
    for file in [tmp_path / "report.html", *tmp_path.glob("paper/**/*.[tb]*")]:
        text = re.sub(r'"[A-Za-z0-9+/=]{200,}"', "", file.read_text(encoding="utf-8"))
        assert "carol" not in text and "hunter2" not in text, file
    assert "https://x.org/?id=1" in page_of(tmp_path).text, "a citation keeps its address"


def test_results_in_format_1_get_a_report(tmp_path):
    report.write(Results(STORED), {}, tmp_path)
    page = page_of(tmp_path)
    assert "Not tested in this run" in page.select_one("#claims").text
    assert not page.select("#errors, #frequency, #controls-question")
    assert "50 vectors of 16 dimensions" in (tmp_path / "paper/methods.tex").read_text()


def test_the_median_rank_can_be_the_headline(tmp_path):
    toy = toys.make(noise=2)
    toy.pairs = toy.pairs.replace(reported.WORDS)
    results = reported.evaluated(tmp_path, toy, "pairs", headline="median_rank")
    report.write(results, {}, tmp_path)
    page, lowest = page_of(tmp_path), results.scores["median_rank"].min()
    assert lowest < results.scores["median_rank"].max()
    assert {node.text for node in page.select(".card td b")} == {f"{lowest:.1f}"}
    assert (
        "Recall@5" not in page.select_one("#scores .cards").text + page.select_one("#hardest").text
    )
    ranks = [float(row.select("td")[2].text) for row in page.select("#hardest tbody tr")]
    assert ranks == sorted(ranks, reverse=True)


def test_the_optional_tables_answer_their_questions(results, tmp_path):
    scores = results.scores.query("dataset == 'second'")
    curve = [
        scores.assign(training_pairs=n, mean_training_pairs=n, **{"recall@5": n / 100})
        for n in (3, 27)
    ]
    spread = scores.iloc[:, :4].assign(varied="folds", runs=3, mean=0.5, sd=0.1, min=0.4, max=0.6)
    spelling = scores.assign(**{"recall@1_altered": np.nan, "pairs_altered": 0})
    tables = {"learning": pd.concat(curve), "spread": spread, "sweep": scores, "spelling": spelling}
    for name, table in tables.items():
        table.to_csv(tmp_path / name, sep="\t", index=False)
    with figures.style():
        view = View(results, {name: tmp_path / name for name in tables})
        answered = {question.name: question for question in questions.answered(view)}
        for name in ("learning", "repeats", "sweep"):
            (plot,) = answered[name].plots
            assert figures.save(plot.figure, tmp_path / name).startswith(b"\x89PNG")
    assert "3.0 with 3, 27.0 with 27" in answered["learning"].answers[0].text
    assert "between 40.0 and 60.0" in answered["repeats"].answers[0].text
    assert f"{100 * scores['recall@1'].max():.1f}%" in answered["spelling"].answers[0].text


@pytest.mark.parametrize(
    "recorded", [{}, {"score": 0.855, "other_score": 0.664, "note": "No an-."}]
)
def test_the_particle_verb_claim_says_why_its_difference_is_not_in_the_table(recorded):
    results = Results(STORED)
    results.run.claims[-1] |= {"verdict": "holds", "difference": 0.191, "p": 0.001} | recorded
    text = claims.ask(View(results, {})).answers[-1].text
    expected = (
        ["85.5 against 66.4, +19.1", "No an-."] if recorded else ["+19.1", claims.UNEXPLAINED]
    )
    assert all(part in text for part in expected)


def test_coverage_says_what_an_edition_left_out():
    readme = (toys.REPOSITORY / "resources/README.md").read_text(encoding="utf-8")
    refused = pd.read_csv(toys.REPOSITORY / "resources/refused.tsv", sep="\t")
    counts = " | ".join(f"{edition.without_vector:,}" for edition in coverage.EDITIONS.values())
    assert counts in readme
    for name, edition in coverage.EDITIONS.items():
        assert edition.malformed == (refused["edition"] == name).sum()
        assert edition.kept == len(pd.read_csv(toys.REPOSITORY / f"resources/{name}.tsv", sep="\t"))
    experiment = Results(STORED).run.experiments[0]
    experiment.dataset, experiment.edition_of = "pv-open", "pv"
    assert "1,285 of MorphyNet's 2,290" in coverage._about_edition(experiment)
    assert "by construction" not in coverage._about_edition(experiment)
    experiment.space = "de_core_news_lg"
    assert "by construction" in coverage._about_edition(experiment)


def test_the_recall_curve_weighs_patterns_equally():
    predictions = pd.DataFrame({"pattern": list("aaab"), "rank": [1, 2, 9, 2]})
    assert recall.recall_at(predictions, [1, 2]) == pytest.approx([1 / 6, 5 / 6])


def test_the_colours_stay_apart_in_grey():
    greys = sorted(np.dot(to_rgb(colour), [0.299, 0.587, 0.114]) for colour in figures.COLOURS)
    assert np.diff(greys).min() > 0.15
