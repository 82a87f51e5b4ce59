"""What the Snakefile does before any rule, and after the last."""

import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from derivbench import bundle
from derivbench.compute import garbage, pretrained
from derivbench.config.errors import InputError, explained
from derivbench.config.spelling import NEURAL
from derivbench.io import fingerprint, home
from derivbench.pipeline.plan.project import Plan
from derivbench.pipeline.warm.launch import Server, python_path

ENVIRONMENT = str(bundle.ROOT / "envs/derivbench.yaml")
NEURAL_ENVIRONMENT = str(bundle.ROOT / "envs/neural.yaml")


@contextmanager
def exit_on_input_error() -> Iterator[None]:
    """Stop with one line. Snakemake would wrap an exception in a traceback of the Snakefile."""
    try:
        yield
    except (InputError, OSError) as error:
        print(f"Error: {explained(error)}", file=sys.stderr)
        sys.exit(2)


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"


def uses_conda(workflow: Any) -> bool:
    return "CONDA" in {method.name for method in workflow.deployment_settings.deployment_method}


def python_of_jobs(workflow: Any, server: Server) -> Callable[[Any, Any], str]:
    """A parameter with the Python that runs this very code, wherever it is installed.

    Snakemake tracks no parameter that takes `input`, so a reinstall reruns nothing. The paths stay
    in the environment, and so out of a report that gets passed around.
    """
    conda = uses_conda(workflow)
    code = _package_alone() if conda else fingerprint.PACKAGE.parent
    os.environ["DERIVBENCH_PYTHON"] = "python" if conda else sys.executable
    os.environ["DERIVBENCH_PATH"] = python_path(code)

    def python(wildcards: Any, input: Any) -> str:
        server.offer()
        return 'PYTHONPATH="$DERIVBENCH_PATH" "$DERIVBENCH_PYTHON" -P'

    return python


def end_quickly() -> None:
    """Snakemake would wait up to a second for its rate limit, although no job is left."""
    garbage.skip_at_exit()
    timers = [thread for thread in threading.enumerate() if isinstance(thread, threading.Timer)]
    for timer in timers:
        if getattr(timer.function, "__module__", "").startswith("snakemake.scheduling"):
            timer.cancel()


def _package_alone() -> Path:
    """A folder with a link to the package, since its neighbors belong to another environment."""
    folder = home.cache_root() / "code" / fingerprint.of_text(str(fingerprint.PACKAGE))
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (folder / "derivbench").symlink_to(fingerprint.PACKAGE)
    return folder


def require_extras(plan: Plan) -> None:
    """Say at once, not after the other jobs, that PyTorch is missing."""
    for space in plan.spaces:
        if plan.config.spaces[space].encoder:
            pretrained.require(f"space {space}")
    for model in plan.config.spelling.models if "spelling" in plan.targets else []:
        if model in NEURAL:
            pretrained.require(f"the spelling model {model}")
