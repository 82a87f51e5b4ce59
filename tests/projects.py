"""Editing and running a toy project, in this process or with Snakemake."""

import contextlib
import re
from pathlib import Path

import yaml
from platformdirs import user_cache_path

from derivbench.config import project
from derivbench.pipeline import local
from derivbench.pipeline.plan.project import Plan
from toy import call

RUN = ("derivbench", "run", "--cores", "8")
KERNELS = user_cache_path("derivbench-kernels")  # for tests that change the home folder


def run_here(folder, *targets, report=False):
    with contextlib.chdir(folder):
        plan = Plan(project.from_files([]), targets)
        local.run(plan, plan.results, report, threads=1)


def planned(folder, *arguments):
    """The stages that the workflow would run, with their numbers of jobs."""
    output = call(folder, *RUN, "--dry-run", *arguments)
    counts = dict(re.findall(r"^(?!publish_)([a-z_]+) +(\d+)$", output, re.M))
    targets = ("all", "tables", "total", "write_report")
    return {rule: int(count) for rule, count in counts.items() if rule not in targets}


def edit(folder, *place, **changes):
    """Change keys of config.yaml, in the mapping that `place` leads to."""
    config = section = yaml.safe_load((folder / "config.yaml").read_text())
    for key in place:
        section = section.setdefault(key, {})
    section.update(changes)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))


def corpus(toy, repeats=3):
    lines = [f"{pair.base} {pair.derived} {pair.pattern}\n" for pair in toy.pairs.itertuples()]
    return "".join(lines) * repeats


def contents(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
