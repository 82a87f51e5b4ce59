"""A job that the server forks behaves like a process that Snakemake started."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from projects import RUN, edit

import toy as toys
from derivbench.io import fingerprint
from derivbench.pipeline.warm import client, launch

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its jobs")

SPY = """
import os, time
from pathlib import Path
from derivbench.methods import method

@method("spy")
def spy(train, test):
    command = Path("/proc/self/cmdline").read_text()
    Path("draft").write_text(f"{os.getpid()} {os.getppid()} {'warm.server' in command}")
    Path("draft").rename("spied")
    time.sleep(int(os.environ.get("PAUSE", 0)))
    return test.base
"""


@pytest.fixture
def folder(tmp_path, toy):
    toys.project(tmp_path, toy)
    (tmp_path / "spy.py").write_text(SPY)
    edit(tmp_path, modules=["spy.py"])
    edit(tmp_path, "run", methods=["spy"], scalings=["none"])
    return tmp_path


def eventually(holds):
    deadline = time.monotonic() + 200
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


def paused_run(folder):
    """The run, its job and the job's server."""
    command = [sys.executable, "-m", *RUN[:2], "--cores", "1", "tables"]
    options = {"env": os.environ | {"PAUSE": "300"}, "stderr": subprocess.PIPE, "text": True}
    run = subprocess.Popen(command, cwd=folder, start_new_session=True, **options)
    eventually(lambda: (folder / "spied").exists() or run.poll() is not None)
    job, server, forked = (folder / "spied").read_text().split()
    assert forked == "True"
    return run, int(job), int(server)


def test_a_killed_job_fails_the_run_and_says_so(folder):
    run, job, server = paused_run(folder)
    os.kill(job, signal.SIGKILL)
    assert "the job was killed" in run.communicate()[1] and run.returncode
    eventually(lambda: is_gone(server))


def test_an_interrupt_leaves_no_process_behind(folder):
    run, job, server = paused_run(folder)
    os.killpg(run.pid, signal.SIGINT)
    assert "Traceback" not in run.communicate()[1] and run.returncode
    eventually(lambda: is_gone(job) and is_gone(server))


def test_the_server_is_private_and_takes_no_job_after_an_edit(tmp_path, monkeypatch, capfd):
    shutil.copytree(fingerprint.PACKAGE, tmp_path / "src/derivbench")
    (tmp_path / "resources").symlink_to(toys.REPOSITORY / "resources")
    monkeypatch.setenv(client.ADDRESS, str(tmp_path / "nothing"))
    assert client.run(["filter_dataset"]) is None
    settings = SimpleNamespace(dryrun=False, deployment_method=set())
    workflow = SimpleNamespace(
        is_main_process=True,
        local_exec=False,
        output_settings=settings,
        deployment_settings=settings,
    )
    launch.Server(workflow, tmp_path / "src").offer()
    assert client.ADDRESS not in os.environ  # a cluster's job must stay in its allocation
    workflow.local_exec = True
    launch.Server(workflow, tmp_path / "src").offer()
    assert stat.S_IMODE(Path(os.environ[client.ADDRESS]).parent.stat().st_mode) == 0o700
    assert client.run(["filter_dataset"]) == 2
    assert "required: --log" in capfd.readouterr().err
    with open(tmp_path / "src/derivbench/methods/additive.py", "a") as file:
        file.write("# edited\n")
    assert client.run(["filter_dataset"]) is None
