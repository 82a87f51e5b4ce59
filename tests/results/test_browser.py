"""The report as a reader uses it, in Chromium."""

import csv
import re
import shutil

import pytest
import reported
from playwright.sync_api import expect, sync_playwright

from derivbench.results import explorer, report
from derivbench.results.view import name_of

ROWS = "#pairs tbody tr"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return reported.written(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, results):
    """Any error, dialog or request to the network fails the test."""
    page, events = browser.new_page(), []
    for name in ("console", "pageerror", "dialog", "request"):
        page.on(name, lambda event: events.append(event))
    page.goto((results.folder / "report.html").as_uri())
    expect(page.locator("#count")).to_have_text(re.compile("^90 pairs match"))
    yield page
    page.close()
    assert [e for e in events if not getattr(e, "url", "").startswith(("file:", "data:"))] == []


def download(page, button):
    with page.expect_download() as started:
        page.locator(button).click()
    with open(started.value.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def column(page, table, heading):
    headings = page.locator(f"#{table} th").all_text_contents()
    return page.locator(f"#{table} td:nth-child({headings.index(heading) + 1})").all_text_contents()


def test_a_newcomer_learns_the_task_the_winner_and_the_names(page, results):
    example = page.locator(".example")
    base, pattern = example.locator("b").all_text_contents()
    scores = results.scores.query("dataset == 'first'")
    best = scores.loc[scores["recall@5"].idxmax()]
    predictions = results.predictions.set_index(["dataset", "base", "pattern", "method", "scaling"])
    shown = predictions.loc["first", base, pattern, best["method"], best["scaling"]]
    expect(example).to_contain_text(f"The answer, {shown['derived']}, has rank {shown['rank']} ")
    card = page.locator(".card").first
    name, score = name_of((best["method"], best["scaling"])), 100 * best["recall@5"]
    expect(card).to_contain_text(re.compile(f"{name} (wins with|ties with .* at) {score:.1f}"))
    expect(card).to_contain_text("From letters alone")
    terms = page.locator("#names dt").all_text_contents()
    assert {*reported.METHODS, "ls15", "first", "my_space", "†", "‡", "*", "§"} <= set(terms)
    expect(page.locator("#names")).not_to_contain_text("no description")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_the_hardest_pattern_leads_to_its_wrong_predictions(page, results):
    misses = page.locator("#hardest th", has_text="Misses")
    misses.click()
    misses.click()
    counts = [int(text) for text in column(page, "hardest", "Misses")]
    assert counts == sorted(counts, reverse=True) and counts[0] > counts[-1]
    dataset, pattern, *_, name = page.locator("#hardest tr:first-child td").all_text_contents()
    page.locator("#hardest tbody tr").first.locator("a").last.click()
    expect(page.locator("#pattern")).to_have_value(pattern)
    expect(page.locator(ROWS).first).to_be_in_viewport()
    method, scaling, *_ = [*name.split(), "none"]
    chosen = results.predictions.set_index(["dataset", "pattern", "method", "scaling"]).sort_index()
    wrong = chosen.loc[dataset, pattern, method, scaling].query("rank > 5")
    exported = download(page, "#export-pairs")
    assert len(wrong) == counts[0]
    assert sorted(int(row[f"rank: {name}"]) for row in exported) == sorted(wrong["rank"])
    assert {row[f"predicted: {name}"].lstrip("'") for row in exported} == {
        " | ".join(words) for words in wrong["neighbors"]
    }


@pytest.mark.parametrize("typed", ["straße", " STRASSE"])
def test_a_word_is_found_in_every_dataset_with_every_rank(page, results, typed):
    page.fill("#search", typed)
    expect(page.locator(ROWS)).to_have_count(4)
    expect(page.locator(ROWS, has_text="-unknown")).to_contain_text("derived word has no vector")
    theirs = results.predictions.query("base == 'Straße'")
    for (dataset, pattern), rows in theirs.groupby(["dataset", "pattern"]):
        shown = page.locator(ROWS, has_text=f"{pattern} · {dataset}").locator("li")
        ranks = {f"{name_of((row.method, row.scaling))} {row.rank}" for row in rows.itertuples()}
        assert set(shown.all_text_contents()) == ranks and len(ranks) == 8


def test_two_methods_are_set_against_each_other(page, results):
    page.select_option("#first", "bestadd5 ls15")
    page.select_option("#second", "baseline")
    page.select_option("#show", "first")
    key = ["dataset", "pattern", "base"]
    ranks = results.predictions.pivot(index=key, columns=["method", "scaling"], values="rank")
    wins = ((ranks["bestadd5", "ls15"] <= 5) & (ranks["baseline", "none"] > 5)).sum()
    expect(page.locator("#count")).to_contain_text(f"{wins} pairs match")
    expect(page.locator(ROWS).first).to_contain_text("Exemplars: ")


def test_words_stay_text_in_the_page_and_in_every_export(page, results):
    page.fill("#search", "=1+1")
    expect(page.locator(ROWS)).to_contain_text(["<img src=x> → =1+1"])
    assert [row["derived"] for row in download(page, "#export-pairs")] == ["'=1+1"]
    page.evaluate("dispatchEvent(new Event('beforeprint'))")  # opens every fold
    patterns = download(page, ".table:has(#hardest) .export")
    assert {row["Pattern"] for row in patterns} == {"an-", "'-ly", reported.LABEL}
    dropped = download(page, ".table:has(#dropped) .export")
    assert {row["Derived"] for row in dropped} == {"'-unknown", "anbäse0"}
    row = download(page, ".table:has(#scores-1) .export")[1]
    true = results.scores.query("dataset == 'first' and method == 'avgadd'").iloc[0]
    assert float(row["Unscaled"]) == round(100 * true["recall@5"], 1)
    assert row["Unscaled (detail)"].startswith(f"{100 * true['recall@5_low']:.1f}–")
    assert page.evaluate("csvCell('a;=1') + csvCell(' @b')") == '"a;\'=1""\' @b"'


def test_the_address_restores_the_view(page, browser):
    page.click("#fold-all-scores summary")
    page.click("#all-scores th:has-text('MRR')")
    page.select_option("#dataset", "first/my_space")
    page.select_option("#pattern", reported.LABEL)
    page.select_option("#order", "worst")
    page.fill("#search", "BÄSE")
    page.click("#more")
    page.click("nav >> text=Look up a word")
    other = browser.new_page()
    other.goto(page.url)
    expect(other.locator(ROWS)).to_have_count(30)
    expect(other.locator("#search")).to_be_in_viewport()
    assert other.locator("main").inner_text() == page.locator("main").inner_text()
    mrr = [float(text) for text in column(other, "all-scores", "MRR")]
    assert mrr == sorted(mrr) and other.locator("#all-scores").is_visible()
    other.close()


def test_an_address_from_another_run_does_no_harm(page):
    page.goto(f"{page.url}#gone&dataset=x&pattern=y&a=z&show=0&rows=-1&sort.hardest=99d&open=%")
    page.reload()
    expect(page.locator("#count")).to_contain_text("90 pairs match")


def test_the_explorer_works_after_back(page, results):
    page.select_option("#dataset", "second/my_space")
    page.fill("#search", "bäse17")
    page.goto((results.folder / "run.json").as_uri())
    page.go_back()
    expect(page.locator("#search")).to_have_value("bäse17")
    expect(page.locator(ROWS)).to_have_count(1)
    page.click("#hardest >> text=an-")
    expect(page.locator("#count")).to_contain_text("30 pairs match")
    page.go_back()
    expect(page.locator(ROWS)).to_have_count(1)
    page.fill("#search", "bäse2")
    expect(page.locator("#count")).to_contain_text("11 pairs match")


def test_the_keyboard_reaches_everything(page):
    page.focus("#fold-tests summary")
    page.keyboard.press("Enter")
    for key in ("Tab", "Tab", "Enter"):  # the scrolling region, then the first heading
        page.keyboard.press(key)
    expect(page.locator("#tests th").first).to_have_attribute("aria-sort", "ascending")
    page.focus("#hardest a >> nth=0")
    for key in ("Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("#search")).to_be_focused()


CUT_OFF = """selector => [...document.querySelectorAll(selector)]
    .filter(node => node.scrollWidth > node.clientWidth + 1
        || node.scrollHeight > node.clientHeight + 1)
    .map(node => node.ariaLabel)"""


def test_nothing_is_cut_off_on_a_phone_or_on_paper(page):
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert page.evaluate(CUT_OFF, ".card .scroll") == []
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 960})
    assert page.evaluate(CUT_OFF, ".scroll") == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 680
    assert page.locator("table:visible").count() == page.locator("table").count()


def test_a_run_too_large_for_the_page_is_sampled_and_says_so(page, results, tmp_path):
    whole = explorer.pack(results, report.MOST_BYTES)
    small = explorer.pack(results, 2500)
    assert sum(map(len, small)) <= 2500
    html = (results.folder / "report.html").read_text(encoding="utf-8")
    for before, after in zip(whole, small, strict=True):
        html = html.replace(before, after)
    (tmp_path / "small.html").write_text(html, encoding="utf-8")
    page.goto((tmp_path / "small.html").as_uri())
    expect(page.locator("#count")).to_contain_text("of the 90 pairs")
    true = results.predictions.query("method == 'avgadd' and scaling == 'none'")
    ranks = true.set_index(["dataset", "derived"])["rank"]
    exported = download(page, "#export-pairs")
    assert 0 < len(exported) < 90
    for row in exported:
        assert int(row["rank: avgadd"]) == ranks[row["dataset"], row["derived"].lstrip("'")]
