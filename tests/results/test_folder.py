import json
import shutil

import pandas as pd
import pytest

import planted
from derivbench import InputError, evaluate
from derivbench.results import markup, registry
from derivbench.results.folder import Results
from planted import dataset, hits

PAIRS = {"NA": dataset({"avgadd none": hits(3, 20)}, ["-ly"] * 10 + ["=1"] * 10)}


def test_a_results_folder_opens_again(tmp_path):
    shutil.move(planted.results(tmp_path, PAIRS).folder, tmp_path / "moved")
    results = Results(tmp_path / "moved")
    row = results.scores.iloc[0]
    assert row[["dataset", "pairs", "recall@5", "median_rank"]].tolist() == ["NA", 20, 0.15, 99]
    assert results.patterns["pattern"].tolist() == ["-ly", "=1"]
    assert results.patterns["recall@5"].tolist() == [0.3, 0]
    assert results.predictions["rank"].tolist() == hits(3, 20).tolist()
    assert results.run.experiments[0].dataset == "NA"


def test_a_folder_holds_what_a_call_without_one_returns(toy, tmp_path):
    evaluate(toy.frame, toy.pairs, "baseline,avgadd", out=tmp_path, report=False)
    stored, returned = Results(tmp_path), evaluate(toy.frame, toy.pairs, "baseline,avgadd")
    assert stored.folder != returned.folder and list(stored.tables) == list(returned.tables)
    for name, frame in stored.tables.items():
        pd.testing.assert_frame_equal(frame, returned.tables[name])


def test_a_registered_table_is_written_and_opened(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_TABLES", dict(registry.registered()))

    @registry.table("tables/worst.tsv")
    def worst(tabulation):
        return tabulation.stacked(lambda outcome: outcome.keys().assign(worst=outcome.ranks.max(1)))

    results = planted.results(tmp_path, PAIRS)
    assert results.worst["worst"].tolist() == [99] and "worst" in results.tables


def test_absent_and_foreign_tables(tmp_path):
    folder = planted.results(tmp_path, PAIRS).folder
    (folder / "tables/mine.tsv").write_bytes(b"\xff\xfe my notes")
    (folder / "tables/mine.parquet").write_text("not Parquet")
    results = Results(folder)
    assert "mine" not in results.tables and results.table("sweep").empty
    with pytest.raises(AttributeError, match="no 'sweep', but dropped, "):
        _ = results.sweep


@pytest.mark.parametrize(
    ("content", "message"),
    [("{", "damaged"), ("[]", "damaged"), (json.dumps({"format": 99}), "newer")],
)
def test_a_folder_that_cannot_be_read(tmp_path, content, message):
    (tmp_path / "run.json").write_text(content)
    with pytest.raises(InputError, match=message):
        Results(tmp_path)


def test_a_tsv_takes_no_word():
    assert markup.tsv(pd.DataFrame({"space": ["a.b", None], "score": [-1, 2]})).count("\n") == 3
    with pytest.raises(InputError, match="-ly"):
        markup.tsv(pd.DataFrame({"pattern": ["-ly"]}))


def test_the_terminal_shows_no_escapes():
    text = r"p < 0.05 & *a* [b] \c &lt;"
    written = markup.markdown(markup.Grid(["x"], [["y"]], notes=[text]))
    assert "<" not in written and markup.for_terminal(written).endswith(f"\n{text}\n")
