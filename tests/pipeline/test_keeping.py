"""No work is lost, no user's file is overwritten, and nothing outdated stays."""

import base64
import contextlib
import shutil

import pandas as pd
import pytest
from projects import RUN, contents, edit, planned, run_here

import derivbench
import toy as toys
from derivbench import InputError, cli
from derivbench.config import project
from derivbench.io import fingerprint
from derivbench.pipeline.plan import spaces
from derivbench.pipeline.plan.project import Plan
from derivbench.pipeline.stages.train_space import train_space
from derivbench.results import registry
from derivbench.results.files import table_files
from derivbench.results.folder import Results

STORED = toys.REPOSITORY / "tests/stored/1/trained"
VECTORS = "results/vectors/mine.bin"


@pytest.fixture
def earlier(tmp_path):
    """A project as it was run in format 1, with Snakemake's record of its training."""
    folder = shutil.copytree(STORED, tmp_path / "project")
    (folder / ".snakemake/metadata").mkdir(parents=True)
    name = base64.urlsafe_b64encode(VECTORS.encode()).decode()
    (folder / "snakemake-record.json").rename(folder / ".snakemake/metadata" / name)
    return folder


def test_a_project_of_format_1_reruns_with_its_vectors_untouched(earlier):
    before = (earlier / VECTORS).stat().st_ino, (earlier / VECTORS).read_bytes()
    output = toys.call(earlier, *RUN, "tables")
    assert ((earlier / VECTORS).stat().st_ino, (earlier / VECTORS).read_bytes()) == before
    now, then = (toys.predictions(folder / "results") for folder in (earlier, STORED))
    pd.testing.assert_frame_equal(now[then.columns], then)
    assert "kept in results/format-1" in output and planned(earlier, "tables") == {}
    assert Results(earlier / "results/format-1").run.format == 1


@pytest.mark.parametrize("lost", [[], [".snakemake"], [".snakemake", "results/run.json"]], ids=len)
def test_earlier_vectors_are_not_trained_again(earlier, trainings, lost):
    for name in lost:
        shutil.move(earlier / name, earlier.parent)
    if "results/run.json" in lost:
        shutil.move(earlier / "results/vectors", earlier.parent)
        shutil.rmtree(earlier / "results")
        shutil.move(earlier.parent / "vectors", earlier / "results/vectors")
    run_here(earlier)
    assert not trainings and (earlier / VECTORS).read_bytes() == (STORED / VECTORS).read_bytes()


@pytest.mark.parametrize("change", ["setting", "setting without .snakemake", "corpus"])
def test_earlier_vectors_that_do_not_fit_are_kept_aside(earlier, trainings, change, capsys):
    if change == "corpus":
        (earlier / "corpus.txt").write_text((STORED / "corpus.txt").read_text() * 2)
    else:
        edit(earlier, "spaces", "mine", window=2)
    if ".snakemake" in change:
        shutil.rmtree(earlier / ".snakemake")
    run_here(earlier)
    kept = "results/vectors/format-1/mine.bin"
    assert len(trainings) == 1 and kept in capsys.readouterr().err
    assert (earlier / kept).read_bytes() == (STORED / VECTORS).read_bytes()


def test_new_settings_keep_the_earlier_vectors_and_say_where(earlier, trainings, capsys):
    run_here(earlier)
    shutil.rmtree(earlier / "results/vectors/train_space")  # the published copy is the last
    edit(earlier, "spaces", "mine", dimensions=6)
    run_here(earlier)
    place = capsys.readouterr().err.partition("vectors of mine are kept in ")[2].split()[0]
    assert (earlier / place / "vectors.bin").read_bytes() == (STORED / VECTORS).read_bytes()
    edit(earlier, "spaces", "mine", dimensions=4)
    run_here(earlier)
    assert (
        len(trainings) == 1 and (earlier / VECTORS).read_bytes() == (STORED / VECTORS).read_bytes()
    )


def test_the_key_of_trained_vectors_never_changes(earlier, monkeypatch):
    """Another value here means that an upgrade would train all users' spaces again."""
    monkeypatch.setitem(vars(train_space), "code", fingerprint.of_text("an upgrade"))
    with contextlib.chdir(earlier):
        assert spaces.vectors(Plan(project.from_files([])), "mine").key == "a36a731207d7bd5bee69"


def test_predict_trains_once(earlier, trainings):
    shutil.rmtree(earlier / "results")
    with contextlib.chdir(earlier):
        derivbench.predict("b1", "un-", "pairs", scaling="none")
    run_here(earlier)
    assert len(trainings) == 1


@pytest.mark.parametrize(
    "name", ["tables/main.tex", "run.json", "folds/pairs/mine.parquet", "vectors/mine.bin"]
)
def test_a_users_file_in_the_results_stays(earlier, name):
    for gone in ("results", ".snakemake"):
        shutil.rmtree(earlier / gone)
    (earlier / "results" / name).parent.mkdir(parents=True)
    (earlier / "results" / name).write_text("my own")
    with pytest.raises(InputError, match=f"{name} would be overwritten"):
        run_here(earlier)
    assert (earlier / "results" / name).read_text() == "my own"


def test_snakemake_leaves_an_edited_table_and_the_earlier_results(tmp_path):
    folder = toys.project(tmp_path, run={"scalings": ["none"]})
    run_here(folder)
    (folder / "results/tables/main.tex").write_text("my own")
    run_here(folder)
    before = contents(folder / "results")
    edit(folder, "run", methods=["baseline"])
    output = toys.call(folder, *RUN, "tables", status=1)
    assert output.count("main.tex would be overwritten") == 1
    assert contents(folder / "results") == before


def test_new_scores_take_away_all_that_shows_old_ones(tmp_path):
    folder = toys.project(tmp_path, sweep={"exemplars": [1], "neighbors": [2]})
    run_here(folder, "sweep", report=True)
    (folder / "results/figures/mine.txt").write_text("my own")
    edit(folder, "run", methods=["baseline"])
    run_here(folder)
    assert (folder / "results/tables/sweep.tsv").exists(), "the sweep has the same folds"
    edit(folder, "run", seed=1)
    run_here(folder)
    left = set(contents(folder / "results")) - {"derivbench-files.json", ".derivbench.lock"}
    assert left == {*table_files(), "folds/pairs/toy.parquet", "figures/mine.txt"}


def test_exported_folds_serve_as_pairs_for_the_same_folder(tmp_path, toy):
    derivbench.evaluate(toy.frame, toy.pairs, "avgadd", "none", out=tmp_path, report=False)
    folds = tmp_path / "folds/pairs/vectors.parquet"
    before = folds.read_bytes()
    settings = {"dataset": {"fold_column": "fold"}, "out": tmp_path, "report": False}
    derivbench.evaluate(toy.frame, folds, "avgadd", "none", **settings)
    assert folds.read_bytes() == before


def test_the_workflow_knows_every_table():
    assert set(table_files()) == {*registry.registered(), "run.json", "predictions.parquet"}


def test_candidates_store_no_second_copy(tmp_path):
    few = {"like": "toy", "candidates": {"first": 200}}
    run = {"spaces": ["toy", "few"], "equal_terms": False, "scalings": ["none"]}
    run_here(toys.project(tmp_path, spaces={"few": few}, run=run))
    assert len(list(tmp_path.glob("work/*/*/unit.npy"))) == 1
    assert set(Results(tmp_path / "results").scores["candidates"]) == {199, 239}


def test_clean_spares_what_any_configuration_uses(tmp_path, monkeypatch, capsys):
    def stored():
        return len(list(tmp_path.glob("work/store_space/*/unit.npy")))

    def clean(folder, *options):
        monkeypatch.chdir(folder)
        assert cli.main(["clean", *options]) == 0

    settings = {"paths": {"work": "../work"}, "run": {"scalings": ["none"]}}
    a, b = (toys.project(tmp_path / n, toys.make(seed=ord(n)), **settings) for n in "ab")
    toys.call(b, *RUN, "folds")
    run_here(a)
    toys.make(seed=1).write(a / "data")
    run_here(a)
    (tmp_path / "work/store_space/notes.txt").write_text("my own")
    clean(a, "--dry-run")
    assert stored() == 3
    clean(a)
    assert stored() == 2 and planned(a, "tables") == {} and planned(b, "folds") == {}
    shutil.rmtree(b)
    clean(a)
    assert stored() == 1 and (tmp_path / "work/store_space/notes.txt").exists()


def test_refetch_brings_the_new_content_of_an_address(tmp_path, server, monkeypatch):
    old, new = (toys.make(seed=seed) for seed in (0, 1))
    server.replies = {"/v.vec": [toys.as_text(old.words, old.vectors), 404]}
    space = {"language": "xx", "vectors": f"{server.url}/v.vec"}
    folder = toys.project(tmp_path, spaces={"toy": space}, run={"scalings": ["none"]})
    monkeypatch.chdir(folder)
    run_here(folder)
    assert cli.main(["refetch", "toy"]) == 2
    run_here(folder)  # the failure left the cached copy
    server.replies = {"/v.vec": [toys.as_text(new.words, new.vectors)]}
    assert cli.main(["refetch", "toy"]) == 0
    run_here(folder)
    expected = derivbench.evaluate(new.frame, old.pairs, "baseline,avgadd,bestadd5", "none")
    assert list(Results("results").predictions["rank"]) == list(expected.predictions["rank"])
