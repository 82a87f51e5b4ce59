"""Starting the packaged workflow from any folder."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from derivbench import bundle
from derivbench.config.errors import InputError

if TYPE_CHECKING:
    from derivbench.workflow.plan import Plan

_SETS_CORES = ("-c", "-j", "--cores", "--jobs", "--profile", "--executor")


def command(arguments: Sequence[str]) -> list[str]:
    """Snakemake's command line. `profiles/slurm` means ours where the folder has none."""
    ours = [] if any(a.startswith(_SETS_CORES) for a in arguments) else ["--cores", "all"]
    if not os.path.isdir("profiles/default") and "--workflow-profile" not in " ".join(arguments):
        ours += ["--workflow-profile", str(bundle.ROOT / "profiles/default")]
    slurm = "profiles/slurm"
    swap = (
        {}
        if os.path.isdir(slurm)
        else {prefix + slurm: prefix + str(bundle.ROOT / slurm) for prefix in ("", "--profile=")}
    )
    snakefile = ["--snakefile", str(bundle.ROOT / "workflow/Snakefile")]
    return [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        *ours,
        *snakefile,
        *(swap.get(a, a) for a in arguments),
    ]


def run_quietly(targets: list[str], configfiles: Sequence[Any], selection: dict[str, Any]) -> None:
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        own = Path(folder, "selection.json")
        own.write_text(json.dumps({"run": selection}))
        arguments = [*targets, "--quiet", "all", "--configfile", *map(str, configfiles), str(own)]
        if subprocess.run(command(arguments), stdout=subprocess.DEVNULL).returncode:
            raise InputError("the space could not be prepared; `derivbench run` shows why")


def is_current(plan: "Plan", space: str, table: list[str]) -> bool:
    """Whether the stored space fits its settings and files, without the wait for Snakemake."""
    recipe = Path(plan.folder(space), "recipe.txt")
    if not recipe.exists() or recipe.read_text() != plan.recipe(space):
        return False
    spec, stored = plan.config.spaces[space], recipe.stat().st_mtime
    sources = [
        p
        for p in (spec.vectors, spec.corpus, spec.words, spec.candidates.words)
        if isinstance(p, str)
    ]
    return all(os.path.exists(path) and os.path.getmtime(path) >= stored for path in table) and all(
        os.path.exists(path) and os.stat(path).st_ctime <= stored for path in sources
    )
