"""The real Snakemake on toy projects."""

import os
import re
import shutil
import sys
import zipfile

import pandas as pd
import pytest
from projects import KERNELS, RUN, contents, corpus, edit, planned

import derivbench
import reference
import toy as toys
from derivbench.config.project import from_files
from derivbench.pipeline.plan import spaces
from derivbench.pipeline.plan.project import Plan
from derivbench.results.folder import Results
from toy import REPOSITORY, call, project


def assert_right_numbers(results, toy):
    found = toys.predictions(results)
    found["hit"] = pd.Series(reference.ranks(found, toy.row_of, toy.vectors)) <= 5
    expected = (
        found.groupby(["method", "scaling", "pattern"])["hit"].mean().groupby(level=[0, 1]).mean()
    )
    scores = pd.read_csv(results / "tables/scores.tsv", sep="\t").set_index(["method", "scaling"])
    assert scores["recall@5"].to_dict() == pytest.approx(expected.to_dict())
    assert 0 < expected["baseline", "none"] < expected["avgadd", "none"] < 1
    plain, scaled = 100 * expected["avgadd", "none"], 100 * expected["avgadd", "ls15"]
    for table in ("main.md", "main.tex"):
        line = re.search(r"^\W*avgadd.*", (results / "tables" / table).read_text(), re.M)[0]
        assert [float(n) for n in re.findall(r"[-+]?\d+\.\d", line)] == pytest.approx(
            [plain, scaled - plain], abs=0.051
        )


def test_bare_snakemake_in_a_checkout(tmp_path, toy):
    for name in ("workflow", "profiles", "src", "config", "envs", "resources"):
        shutil.copytree(REPOSITORY / name, tmp_path / name)
    shutil.copy(REPOSITORY / "Snakefile", tmp_path)
    project(tmp_path, toy).joinpath("config.yaml").rename(tmp_path / "config/config.yaml")
    output = call(tmp_path, "snakemake", "--cores", "8")
    assert repr(Results(tmp_path / "results")) in output
    assert_right_numbers(tmp_path / "results", toy)
    assert "Nothing to be done" in call(tmp_path, "snakemake", "--cores", "8")
    with open(tmp_path / "src/derivbench/methods/additive.py", "a") as file:
        file.write("# edited\n")
    output = call(tmp_path, "snakemake", "--dry-run")
    rules = set(re.findall(r"^(?:rule|checkpoint) (\w+):", output, re.M))
    assert "rank_answers" in rules and not rules & {"find_neighbors", "store_space"}


def test_new_code_lemmatizes_nothing_for_vectors_that_are_trained(tmp_path, toy):
    for name in ("workflow", "profiles", "src", "config", "envs", "resources"):
        shutil.copytree(REPOSITORY / name, tmp_path / name)
    shutil.copy(REPOSITORY / "Snakefile", tmp_path)
    (tmp_path / "corpus.txt").write_text(corpus(toy, repeats=6))
    space = {"language": "de", "corpus": "corpus.txt", "model": "ppmi-svd", "dimensions": 5}
    space |= {"lemmatizer": "simplemma", "lemmatizer_shards": 1}
    project(tmp_path, toy, spaces={"mine": space})
    (tmp_path / "config.yaml").rename(tmp_path / "config/config.yaml")
    target = "results/vectors/mine.bin"
    assert "lemmatize_shard" in call(tmp_path, "snakemake", "--cores", "8", target)
    with open(tmp_path / "src/derivbench/pipeline/stages/lemmatize_shard.py", "a") as file:
        file.write("# edited\n")
    assert "Nothing to be done" in call(tmp_path, "snakemake", "--cores", "8", target)


def test_the_installed_wheel_in_an_empty_folder(tmp_path, toy):
    call(REPOSITORY, "python", "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert "derivbench/bundle/resources/pv-open.tsv" in zipfile.ZipFile(wheel).namelist()
    site = tmp_path / "site packages"
    call(
        tmp_path,
        "python",
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--target",
        site,
        wheel,
    )
    folder = project(tmp_path / "empty", toy)
    home = call(
        folder,
        "python",
        "-c",
        "from derivbench.bundle import ROOT; print(ROOT)",
        PYTHONPATH=str(site),
    )
    assert home.startswith(str(site))
    output = call(folder, site / "bin/derivbench", "run", PYTHONPATH=str(site))
    for expected in ("Finding neighbors", " left)", "| avgadd", "helps: ", "results/report.html"):
        assert expected in output
    assert output.count("\n") < 40 and "localrule" not in output
    assert not any(file.read_bytes()[:1] == b"\x80" for file in folder.glob("work/*/*/*.*"))
    assert_right_numbers(folder / "results", toy)
    assert planned(folder) == {}, "another install of the same code must rerun nothing"


def test_changes_rerun_what_they_affect_and_no_more(tmp_path, toy):
    folder = project(tmp_path, toy, run={"scalings": ["none", "ls20"]})
    call(folder, *RUN)
    original = (folder / "config.yaml").read_text()
    ends = {"rank_answers": 1, "tabulate_results": 1}
    refolded = {"filter_dataset": 1, "rank_letters": 1}
    for section, changes, expected in [
        ("run", {}, {}),
        ("run", {"scalings": ["none", "ls3"]}, ends | {"measure_hubness": 1}),
        (
            "run",
            {"methods": ["baseline", "avgadd", "bestadd5", "ridge"]},
            ends,
        ),
        ("run", {"seed": 1}, ends | refolded),
        ("spaces", {"unused": {"language": "xx", "vectors": "absent"}}, {}),
    ]:
        edit(folder, section, **changes)
        assert planned(folder) == expected, changes
        (folder / "config.yaml").write_text(original)
    edit(folder, "datasets", more={"language": "xx", "pairs": "data/toy.tsv", "largest": 1})
    edit(folder, "run", datasets=["pairs", "more"])
    assert planned(folder) == ends | refolded
    (folder / "config.yaml").write_text(original)
    toy.pairs[:50].to_csv(folder / "data/toy.tsv", sep="\t", index=False)
    os.utime(folder / "data/toy.tsv", (1, 1))  # swapped for an older file
    assert planned(folder) == ends | refolded


def test_mistakes_stop_the_run_before_any_job(tmp_path):
    folder = project(tmp_path, run={"methods": ["avgad"]})
    assert "did you mean 'avgadd'" in call(folder, *RUN, status=2)
    folder = project(
        tmp_path,
        run={"datasets": ["pv"]},
        spaces={"toy": {"language": "de", "vectors": "data/toy.vec"}},
    )
    assert re.search(r"pv needs data/pv.tsv.*ims.uni-stuttgart", call(folder, *RUN, status=2))
    assert not (folder / "work").exists()


def test_a_bad_file_gets_one_line_and_earlier_results_stay(tmp_path):
    folder = project(tmp_path)
    call(folder, *RUN, "tables")
    before = (folder / "results/tables/scores.tsv").read_text()
    (folder / "data/toy.vec").write_text("5 2\na 1 2\nb 1\n")
    output = call(folder, *RUN, status=1)
    assert output.count("toy.vec, line 3: expected 2 values") == 1 and output.count("\n") < 5
    assert (folder / "results/tables/scores.tsv").read_text() == before


def test_own_rules_modules_downloads_and_odd_paths(tmp_path, toy, server):
    odd = 'dä ta\'s "$(touch pwned)" `x`'
    folder = project(
        tmp_path / "my wörk's", toy,
        spaces={
            "toy": {"language": "xx", "vectors": f"{server.url}/toy.vec", "shards": 2},
            "other.v2": {"language": "xx", "vectors": f"{odd}/toy.vec"},
        },
        datasets={"pairs": {"language": "xx", "pairs": "made/pairs.tsv"}},
        run={"spaces": ["toy", "other.v2"], "methods": ["mine", "avgadd"], "equal_terms": True},
        rules=["mine.smk"], modules=["my methods.py"], paths={"results": "räs ults'"},
    )  # fmt: skip
    other = toys.make(seed=1, others=100)
    other.write(folder / odd)
    server.replies = {"/toy.vec": [(folder / "data/toy.vec").read_bytes()]}
    (folder / "mine.smk").write_text(
        'rule mine:\n  output: "made/pairs.tsv"\n  shell: "cp data/toy.tsv {output}"\n'
    )
    (folder / "my methods.py").write_text(
        "from derivbench.methods import method, Scoring\n"
        "@method('mine')\n"
        "def mine(train, test):\n"
        "    return Scoring(test.base, rerank=lambda rows: train.space.lengths[rows], depth=7)\n"
    )
    call(folder, *RUN, "fetch")
    server.replies = {}
    call(folder, *RUN)
    assert planned(folder) == {} and len(server.asked) == 1 and not (folder / "pwned").exists()
    derivbench.evaluate(
        {"toy": toy.frame, "other.v2": other.frame}, toy.pairs, "mine,avgadd",
        modules=[folder / "my methods.py"], out=tmp_path / "direct",
    )  # fmt: skip
    pd.testing.assert_frame_equal(
        toys.predictions(folder / "räs ults'"), toys.predictions(tmp_path / "direct")
    )
    with open(folder / "my methods.py", "a") as file:
        file.write("# edited\n")
    assert planned(folder) == {"rank_answers": 2, "tabulate_results": 1}


def test_a_trained_space_and_the_sweep(tmp_path, toy):
    lines = [f"{p.base} {p.derived} {p.base}x {p.pattern}" for p in toy.pairs.itertuples()] * 6
    trained = {"language": "xx", "corpus": "c.txt", "model": "ppmi-svd", "dimensions": 32}
    folder = project(
        tmp_path,
        toy,
        spaces={"toy": trained},
        sweep={"exemplars": [1, 5], "neighbors": [3, 15, 20]},
    )
    (folder / "c.txt").write_text("\n".join(lines))
    call(folder, *RUN, "sweep")
    scores, sweep = (
        pd.read_csv(folder / f"results/tables/{n}.tsv", sep="\t") for n in ("scores", "sweep")
    )
    assert [path.parent.name[-3:] for path in folder.glob("work/find_neighbors/*/*.npy")] == ["-20"]
    assert len(sweep) == 8 and scores["recall@5"].min() > 0.5
    assert (folder / "results/figures/sweep/pairs/toy.pdf").exists()
    assert 'id="sweep"' in (folder / "results/report.html").read_text()
    assert len(scores.merge(sweep, on=["method", "scaling", "recall@5", "mrr"])) == 2
    assert planned(folder) == {}
    edit(folder, "run", seed=1)
    call(folder, *RUN)
    assert 'id="sweep"' not in (folder / "results/report.html").read_text(), "other folds"


def test_vectors_predicted_on_the_exported_folds(tmp_path, toy):
    run = {"methods": ["baseline", "theirs"]}
    folder = project(tmp_path, toy, run=run, predicted={"theirs": "{dataset}.{space}.parquet"})
    call(folder, *RUN, "folds")
    folds = pd.read_parquet(folder / "results/folds/pairs/toy.parquet")
    folds["vector"] = list(toy.vectors[folds["base"].map(toy.row_of)])
    folds.to_parquet(folder / "pairs.toy.parquet")
    call(folder, *RUN, "tables")
    ranks = toys.predictions(folder / "results").groupby("method")["rank"].agg(list)
    assert ranks["theirs"] == ranks["baseline"]


def test_another_workflow_imports_ours(tmp_path, toy):
    folder = project(tmp_path, toy, paths={"results": "theirs"})
    (folder / "config.yaml").rename(folder / "ours.yaml")
    (folder / "Snakefile").write_text(
        "from derivbench.bundle import ROOT\n"
        'configfile: "ours.yaml"\n'
        'module bench:\n  snakefile: str(ROOT / "workflow/Snakefile")\n  config: config\n'
        "use rule * from bench as bench_*\n"
    )
    call(folder, "snakemake", "--cores", "2", "bench_tables")
    assert_right_numbers(folder / "theirs", toy)


def test_evaluate_on_the_command_line(tmp_path, toy):
    vectors, pairs = toy.write(tmp_path)
    arguments = ["derivbench", "evaluate", "--vectors", vectors, "--pairs", pairs, "--out", "out"]
    assert "| avgadd" in call(tmp_path, *arguments, PYTHONIOENCODING="ascii")
    assert_right_numbers(tmp_path / "out", toy)
    assert "did you mean 'ls15'" in call(tmp_path, *arguments, "--scalings", "sl15", status=2)


def test_no_password_and_no_home_folder_is_passed_on(tmp_path, toy, server):
    address = server.url.replace("//", "//me:sesame@") + "/toy.vec?token=sesame"
    home = tmp_path / "home-of-somebody"
    folder = project(
        home / "project", toy, run={"scalings": ["none"]},
        spaces={"toy": {"language": "xx", "vectors": address}},
        datasets={"pairs": {"language": "xx", "pairs": "~/project/data/toy.tsv"}},
    )  # fmt: skip
    user = {"HOME": str(home), "DERIVBENCH_CACHE": str(home / "cache")}
    user["NUMBA_CACHE_DIR"] = os.environ.get("NUMBA_CACHE_DIR", str(KERNELS))
    output = call(folder, *RUN, "--verbose", "--printshellcmds", status=1, **user)
    server.replies = {"/toy.vec": [(folder / "data/toy.vec").read_bytes()]}
    output += call(folder, *RUN, "--verbose", "--printshellcmds", **user)
    call(folder, *RUN, "--report", "report.zip", **user)
    with zipfile.ZipFile(folder / "report.zip") as bundle:
        shared = {name: bundle.read(name) for name in bundle.namelist()}
    assert b"verdicts on the claims" in shared["report/report.html"]
    shared |= contents(folder / "results")
    assert "sesame" not in output and "HTTP 404" in output
    everything = contents(home) | shared
    assert [name for name in everything if b"sesame" in everything[name]] == ["project/config.yaml"]
    assert [name for name in shared if b"home-of-somebody" in shared[name]] == []


def test_a_file_that_changes_after_planning_stops_its_job(tmp_path, monkeypatch):
    monkeypatch.chdir(project(tmp_path))
    step = spaces.stored(Plan(from_files([])), "toy")
    folder = step.folder
    toys.make(seed=1).write(tmp_path / "data")
    with pytest.raises(derivbench.InputError, match="changed during the run"):
        step.make(threads=1)
    assert not folder.exists()


def test_help_loads_no_heavy_library():
    script = "import sys, derivbench.cli; assert not {'numpy', 'pydantic'} & set(sys.modules)"
    call(".", sys.executable, "-c", script)


LINGERING = """
shell.suffix("; [ -e made/pairs.tsv ] || sleep 2")

rule mine:
    output: "made/pairs.tsv"
    shell:
        "for _ in $(seq 600); do ls work/narrow_space/*/done.json && break; sleep 0.1; done;"
        "sleep 0.5; cp data/toy.tsv {output}"
"""


def test_a_run_goes_on_if_a_checkpoint_ends_before_another_jobs_end_is_noticed(tmp_path, toy):
    """On a cluster, a job's files are there long before its status is asked for."""
    spaces = {name: {"language": "xx", "vectors": f"{name}/toy.vec"} for name in ("data", "other")}
    folder = project(
        tmp_path, toy, spaces=spaces, rules=["mine.smk"],
        datasets={"pairs": {"language": "xx", "pairs": "made/pairs.tsv"}},
        run={"spaces": list(spaces), "methods": ["avgadd"], "equal_terms": True},
    )  # fmt: skip
    toys.make(seed=1, others=100).write(folder / "other")
    (folder / "mine.smk").write_text(LINGERING)
    call(folder, "derivbench", "run", "--cores", "8", "tables")
    assert len(Results(folder / "results").predictions)
