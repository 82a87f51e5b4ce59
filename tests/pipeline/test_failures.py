"""Kills, full disks and shared caches end in a clear error or the right result."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest
from projects import KERNELS

import derivbench
import toy as toys
from derivbench.io import home
from toy import call

KILLS = int(os.environ.get("DERIVBENCH_KILLS", 2))
RUN = ("derivbench", "run", "--cores", "2", "tables")


def project(folder, shards, **changes):
    space = {"language": "xx", "vectors": "data/toy.vec", "shards": shards}
    return toys.project(folder, toys.make(others=3000), spaces={"toy": space}, **changes)


def start(folder, **options):
    command = [sys.executable, "-m", *RUN]
    return subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
    )


def kill_after(process, happened, delay):
    while process.poll() is None and not happened():
        time.sleep(0.005)
    time.sleep(delay)
    if process.poll() is None:
        family = [
            psutil.Process(process.pid),
            *psutil.Process(process.pid).children(recursive=True),
        ]
        os.killpg(process.pid, signal.SIGKILL)
        psutil.wait_procs(family[1:], timeout=2)
    process.communicate()


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = project(tmp_path_factory.mktemp("calm"), 1)
    call(folder, "derivbench", "run", "--cores", "1", "tables")
    return toys.predictions(folder / "results")


def assert_recovers(folder, expected):
    call(folder, *RUN, "--unlock")
    call(folder, *RUN)
    pd.testing.assert_frame_equal(toys.predictions(folder / "results"), expected, check_exact=True)
    assert list(folder.rglob("*.partial-*")) == []


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_kill_at_any_moment(tmp_path, expected, seed):
    folder, chance = project(tmp_path, 2), random.Random(seed)
    jobs = 1 + seed * 5 % 9
    process = start(folder, start_new_session=True)
    kill_after(
        process, lambda: len(list(folder.glob("logs/**/*.log"))) >= jobs, chance.uniform(0, 0.8)
    )
    assert process.returncode == -signal.SIGKILL
    assert_recovers(folder, expected)


def test_finished_shards_survive(tmp_path, expected):
    folder = project(tmp_path, 8)

    def logs():
        return {log: log.stat().st_mtime_ns for log in folder.glob("logs/search_shard/**/*.log")}

    kill_after(start(folder, start_new_session=True), lambda: len(logs()) >= 5, 0)
    before = logs()
    assert_recovers(folder, expected)
    assert len(before.items() & logs().items()) >= 3


def test_earlier_results_stay_until_new_ones_are_whole(tmp_path, expected):
    folder = project(tmp_path, 1, run={"seed": 1})
    call(folder, *RUN)
    earlier = toys.predictions(folder / "results")
    logs = folder / "logs/tabulate_results"
    shutil.rmtree(logs)
    config = folder / "config.yaml"
    config.write_text(config.read_text().replace("seed: 1", "seed: 0"))
    for _ in range(2):  # the second run starts from files that Snakemake has marked incomplete
        kill_after(start(folder, start_new_session=True), lambda: any(logs.glob("*.log")), 0)
        pd.testing.assert_frame_equal(toys.predictions(folder / "results"), earlier)
        call(folder, *RUN, "--unlock")
        shutil.rmtree(logs)
    assert_recovers(folder, expected)


@pytest.mark.parametrize("room", [100_000, 400_000])
def test_no_room_for_a_file(tmp_path, expected, room):
    folder = project(tmp_path, 1)
    process = start(
        folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    output = process.communicate()[0].decode()
    assert process.returncode and "Error: File too large" in output and "Traceback" not in output
    assert_recovers(folder, expected)


def test_two_runs_share_a_cache_and_damage_in_it_is_mended(tmp_path, toy, monkeypatch):
    monkeypatch.setenv("DERIVBENCH_CACHE", str(tmp_path / "cache"))
    vectors, pairs = toy.write(tmp_path)
    command = [
        "derivbench",
        "evaluate",
        "--vectors",
        vectors,
        "--pairs",
        pairs,
        "--no-report",
        "--out",
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda out: call(tmp_path, *command, out), "ab"))
    for file in home.cache_root().rglob("*.npy"):
        content = file.read_bytes()
        file.write_bytes(content[:200] + content[:199:-1])
    derivbench.evaluate(vectors, pairs, out=tmp_path / "c", report=False)
    for other in "bc":
        pd.testing.assert_frame_equal(
            toys.predictions(tmp_path / "a"), toys.predictions(tmp_path / other)
        )


def test_results_never_overwrite_an_input(tmp_path, toy):
    toy.pairs.to_parquet(tmp_path / "dropped.parquet")
    with pytest.raises(derivbench.InputError, match="overwritten"):
        derivbench.evaluate(toy.frame, tmp_path / "dropped.parquet", out=tmp_path)


def test_two_projects_fill_one_work_folder_at_once_without_a_home(tmp_path, toy, monkeypatch):
    """No folder can be made inside a file, not even by root."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", os.environ.get("NUMBA_CACHE_DIR", str(KERNELS)))
    for name in ("DERIVBENCH_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "home").write_text("")
    (tmp_path / "tmp").mkdir()
    settings = {"paths": {"work": "../work"}, "run": {"scalings": ["none"]}}
    folders = [toys.project(tmp_path / name, toy, **settings) for name in "ab"]
    user = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "tmp")}
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda folder: call(folder, *RUN, **user), folders))
    pd.testing.assert_frame_equal(*(toys.predictions(folder / "results") for folder in folders))
    assert len(list(tmp_path.glob("work/rank_answers/*/ranks.parquet"))) == 1
