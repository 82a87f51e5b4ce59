"""What rules need from Snakemake's side: the job command, rerun triggers and resources."""

import json
import math
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from derivbench.config.errors import InputError
from derivbench.io import fingerprint, unpack

SMALL_BYTES = 1 << 24


@contextmanager
def refusing_mistakes() -> Iterator[None]:
    """Stop with one line. Snakemake would wrap an exception in a traceback of the Snakefile."""
    try:
        yield
    except InputError as error:
        print(f"Configuration error: {error}", file=sys.stderr)
        sys.exit(2)


def uses_conda(workflow: Any) -> bool:
    return "CONDA" in {method.name for method in workflow.deployment_settings.deployment_method}


def launcher(workflow: Any) -> Callable[[Any, Any, Any], str]:
    """A rule's untracked parameter: its named files, piped into the launcher, all quoted.

    Snakemake tracks no parameter that takes `input` or `output`, so a reinstall reruns nothing.
    Under `--sdm conda`, the environment's Python runs this very code, found by its path.
    """
    python = "python" if uses_conda(workflow) else sys.executable

    def launch(wildcards: Any, input: Any, output: Any) -> str:
        files = {"files": dict(input.items()) | dict(output.items()), "outputs": list(output)}
        script = fingerprint.PACKAGE / "workflow/launch.py"
        return f"{shlex.quote(json.dumps(files))} | {shlex.join([python, '-P', str(script)])}"

    return launch


def job(name: str, settings: Callable[[Any], dict[str, Any]] | None = None) -> Callable[[Any], str]:
    """A rule's tracked parameter: the call, its settings, and a hash of the code behind it."""

    def parameter(wildcards: Any) -> str:
        code = fingerprint.of_code(f"workflow.jobs.{name}")
        return json.dumps(
            {"job": name, "code": code, "settings": settings(wildcards) if settings else {}}
        )

    return parameter


class UserFiles:
    """Files that the configuration names, which exist already or come from the user's own rules."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._reported: set[str] = set()

    def _is_made(self, path: str) -> bool:
        return any(rule.is_producer(path) for rule in self._workflow.rules)

    def _report(self, problem: str) -> None:
        if problem not in self._reported:
            self._reported.add(problem)
            print(f"Error: {problem}", file=sys.stderr)

    def needed(self, paths: list[Any], entry: str, advice: str = "") -> list[str]:
        """Explain a missing file, ahead of Snakemake's own refusal to start."""
        paths = [os.path.normpath(os.path.expanduser(path)) for path in paths if path]
        for path in paths:
            if "{" in path:
                self._report(
                    f"{entry}: Snakemake takes the braces in {path} for a wildcard; rename it"
                )
            elif not os.path.exists(path) and not self._is_made(path):
                self._report(f"{entry} needs {path}, which does not exist. {advice}")
        return paths

    def stamp(self, *paths: Any) -> list[str]:
        """Snakemake misses a file that was swapped for an older one, or edited inside a folder."""
        local = [os.path.normpath(os.path.expanduser(p)) for p in paths if isinstance(p, str)]
        return [stamp(Path(path)) for path in local if not self._is_made(path)]


def stamp(path: Path) -> str:
    if path.is_dir():
        inside = sorted(p for p in path.rglob("[!.]*") if p.is_file())
        return fingerprint.of_text([(str(p.relative_to(path)), stamp(p)) for p in inside])
    if not path.exists():
        return "missing"
    status = path.stat()
    small = status.st_size <= SMALL_BYTES
    return fingerprint.of_file(path) if small else f"{status.st_size}:{status.st_mtime_ns}"


def megabytes(paths: Any) -> float:
    """The size of files and folders, following receipts. What is not there yet counts as 0."""
    total = 0.0
    for path in map(Path, [paths] if isinstance(paths, str) else paths):
        if path.is_dir():
            total += megabytes([entry for entry in path.iterdir() if entry.is_file()])
        elif path.is_file():
            size = path.stat().st_size
            if path.match("downloads/*/*.json"):
                receipt = json.loads(path.read_bytes())
                path, size = Path(receipt["name"]), receipt["bytes"]
            total += size / 1e6 * (4 if unpack.is_packed(path) else 1)
    return total


def sized(base: float, **per_megabyte: float) -> Callable[..., int]:
    """A resource that follows the sizes of the named inputs, and doubles with each attempt."""

    def resource(wildcards: Any, input: Any, attempt: int) -> int:
        extra = sum(rate * megabytes(input.get(name, [])) for name, rate in per_megabyte.items())
        return math.ceil((base + extra) * 2 ** (attempt - 1))

    return resource


def rows(space: str) -> int:
    about = Path(space, "space.json")
    return int(json.loads(about.read_bytes())["rows"]) if about.exists() else 0


def with_table(base: float, share: float) -> Callable[..., int]:
    """Memory for a share of the space, and twice the neighbor table that is being made."""

    def resource(wildcards: Any, input: Any, attempt: int) -> int:
        table = rows(input.space) * (12 * int(wildcards.k) + 8) / 1e6
        return sized(base + 2 * table, space=share)(wildcards, input, attempt)

    return resource


def minutes(base: float, work: Callable[[Any, Any], float]) -> Callable[..., int]:
    """A run time from `work(wildcards, input)`, the minutes that one slow core would need."""

    def resource(wildcards: Any, input: Any, threads: int, attempt: int) -> int:
        return math.ceil((base + work(wildcards, input) / math.sqrt(threads)) * 2 ** (attempt - 1))

    return resource
