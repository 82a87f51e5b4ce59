"""Snakemake's command line for the packaged workflow, in any folder."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from derivbench import bundle
from derivbench.config.errors import InputError
from derivbench.io import home

_SETS_CORES = ("-c", "-j", "--cores", "--jobs", "--profile", "--executor")
_SLURM = "profiles/slurm"


def snakemake(arguments: Sequence[str]) -> list[str]:
    """`profiles/slurm` means ours where the folder has none."""
    ours = [] if any(one.startswith(_SETS_CORES) for one in arguments) else ["--cores", "all"]
    if not os.path.isdir("profiles/default") and "--workflow-profile" not in " ".join(arguments):
        ours += ["--workflow-profile", str(bundle.ROOT / "profiles/default")]
    ours += ["--snakefile", str(bundle.ROOT / "workflow/Snakefile")]
    if not os.path.isdir(_SLURM):
        profile = str(bundle.ROOT / _SLURM)
        bundled = {_SLURM: profile, f"--profile={_SLURM}": f"--profile={profile}"}
        arguments = [bundled.get(one, one) for one in arguments]
    return [sys.executable, "-P", "-m", "snakemake", *ours, *arguments]


def environment() -> dict[str, str]:
    """Snakemake keeps a cache of its own, which a read-only home folder has no place for."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    usable = home.writable(usual / "snakemake").parent
    return dict(os.environ) if usable == usual else os.environ | {"XDG_CACHE_HOME": str(usable)}


def run_quietly(targets: list[str], configfiles: Sequence[Any]) -> None:
    more = ["--configfile", *map(str, configfiles)] if configfiles else []
    command = snakemake([*targets, "--quiet", "all", *more])
    if subprocess.run(command, stdout=subprocess.DEVNULL, env=environment()).returncode:
        raise InputError("the files of your rules could not be made; `derivbench run` shows why")
