"""The workflow on a real one-node SLURM on loopback: `make test-slurm`.

It needs root and Debian's slurm-wlm and munge, and starts and stops daemons of its own.
"""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest

import toy as toys
from derivbench.compute import cpus

SETTINGS = """
ClusterName=check
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket={home}/munge
SlurmUser=root
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
JobCompType=jobcomp/filetxt
JobCompLoc={home}/jobs.txt
NodeName={host} NodeAddr=127.0.0.1 CPUs={cpus} RealMemory=6000
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, what):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, f"{what} did not start"
        time.sleep(0.2)


@pytest.fixture
def cluster(monkeypatch):
    assert os.geteuid() == 0 and shutil.which("slurmctld"), "needs root, slurm-wlm and munge"
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        home.chmod(0o755)
        host, ports = socket.gethostname().partition(".")[0], [free_port(), free_port()]
        conf = home / "slurm.conf"
        conf.write_text(SETTINGS.format(host=host, ports=ports, home=home, cpus=cpus.available()))
        # Snakemake's job-step plugin drops SLURM_CONF, and srun would then ask DNS.
        (home / "srun").write_text(
            f'#!/bin/sh\nSLURM_CONF={conf} exec {shutil.which("srun")} "$@"\n'
        )
        (home / "srun").chmod(0o755)
        monkeypatch.setenv("SLURM_CONF", str(conf))
        monkeypatch.setenv("PATH", f"{home}:{os.environ['PATH']}")
        (home / "key").write_bytes(os.urandom(128))
        (home / "key").chmod(0o600)

        def start(*command):
            daemon = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)

        files = {"socket": "munge", "key-file": "key", "pid-file": "munge.pid", "seed-file": "seed"}
        start(
            "munged",
            "--foreground",
            "--force",
            *(f"--{key}={home / name}" for key, name in files.items()),
        )
        wait_for((home / "munge").exists, "munged")
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: "idle" in subprocess.getoutput("sinfo"), "SLURM")
        stack.callback(subprocess.run, ["scancel", "--me"])
        yield home


def test_slurm_gives_the_same_predictions(cluster, tmp_path, server):
    toy = toys.make(others=20_000, dimensions=100)
    server.replies = {"/toy.vec": [toys.as_text(toy.words, toy.vectors)]}
    space, run = (
        {"language": "xx", "vectors": f"{server.url}/toy.vec"},
        {"methods": ["bestadd5", "ranker"]},
    )
    local = toys.project(tmp_path / "local", toy, spaces={"toy": space}, run=run)
    remote = toys.project(
        tmp_path / "on clüster", toy, spaces={"toy": space | {"shards": 2}}, run=run
    )
    output = toys.call(
        remote, "derivbench", "run", "--verbose", "--profile", "profiles/slurm",
        "--max-threads", cpus.available(), "--slurm-status-command", "squeue",
        "--slurm-init-seconds-before-status-checks", "1",
        "--seconds-between-status-checks", "1", "--retries", "0",
    )  # fmt: skip
    toys.call(local, "derivbench", "run")
    pd.testing.assert_frame_equal(
        *(toys.predictions(f / "results") for f in (local, remote)), check_exact=True
    )
    jobs = (cluster / "jobs.txt").read_text()
    print(*re.findall(r"JobState=\w+|TimeLimit=\d+|Tres=\S+", jobs))
    submitted = re.findall(r"^(?:rule|checkpoint) (\w+):", output, re.MULTILINE)
    assert re.findall(r"JobState=(\w+)", jobs) == ["COMPLETED"] * len(submitted)
    assert submitted.count("search_shard") == submitted.count("rank_answers") == 2
    assert not [rule for rule in submitted if rule.startswith("publish")]
    assert "localcheckpoint fetch_files" in output
