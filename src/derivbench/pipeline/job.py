"""One job of the workflow: a stage's name, and its arguments as `--NAME VALUE`.

Files are paths, where `…/done.json` stands for the folder of an earlier stage. Settings are JSON,
or `env:NAME` for JSON in the environment.
"""

import argparse
import importlib
import json
import os
import resource
import sys
import time
import traceback
from pathlib import Path
from typing import Any, TextIO

from derivbench.compute import cpus, garbage
from derivbench.config.errors import InputError, explained, without_secrets
from derivbench.io import progress, store
from derivbench.pipeline.inputs import File, Finished, Input
from derivbench.pipeline.stage import SUPPLIED, Stage
from derivbench.pipeline.step import Step, changed_meanwhile


def main(name: str, *arguments: str) -> int:
    started = time.monotonic()
    limit_libraries()
    garbage.collect_rarely()
    stage: Stage = getattr(importlib.import_module(f"derivbench.pipeline.stages.{name}"), name)
    options = vars(_parser(stage).parse_args(arguments))
    terminal = _write_to_log(options.pop("log"))
    try:
        _run(stage, **options)
    except (InputError, OSError) as error:
        return _fail(explained(error), terminal, status=2)
    except Exception:
        return _fail(without_secrets(traceback.format_exc()), terminal, status=1)
    print(f"Took {time.monotonic() - started:.2f} s, peak memory {_peak_megabytes():.0f} MB")
    return 0


def limit_libraries() -> None:
    """Snakemake sets these to the rule's threads, which may be more than there are CPUs."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")


def _fail(message: str, terminal: TextIO, status: int) -> int:
    for file in (sys.stderr, terminal):
        print(f"Error: {message}", file=file)
    return status


def _parser(stage: Stage) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        stage.name, description=stage.function.__doc__, argument_default=argparse.SUPPRESS
    )
    parser.add_argument("--log", required=True)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--threads", type=int)
    for name in dict.fromkeys([*stage.parameters, "label", "keyed_on"]):
        flag = f"--{name.replace('_', '-')}"
        if stage.is_file(name):
            parser.add_argument(flag, nargs="*", type=Path)
        elif name not in SUPPLIED:
            parser.add_argument(flag, type=_setting)
    return parser


def _setting(text: str) -> Any:
    return json.loads(os.environ[text.removeprefix("env:")] if text.startswith("env:") else text)


def _run(stage: Stage, out: Path | None = None, threads: int = 1, **arguments: Any) -> None:
    for name in filter(stage.is_file, arguments):
        arguments[name] = [_input(path) for path in arguments[name]]
    if out is None:  # publishing, which keeps no folder of its own
        files = {
            name: [given.folder for given in inputs]
            for name, inputs in arguments.items()
            if stage.is_file(name)
        }
        return stage.call(files, arguments)
    step = Step(stage, out.parents[2], **arguments)
    if step.folder != out.parent:
        raise changed_meanwhile(step)
    step.run(cpus.usable(threads))


def _input(path: Path) -> Input:
    if path.name == store.RECORD:
        return Finished(path.parent)
    return File(path.readlink() if ".snakemake" in path.parts and path.is_symlink() else path)


def _write_to_log(log: str) -> TextIO:
    """Send all output to the log, and return the standard error that the job started with."""
    terminal = os.fdopen(os.dup(2), "w", buffering=1, errors="replace")
    progress.terminal = os.fdopen(os.dup(1), "w", buffering=1, errors="replace")
    with open(log, "w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    return terminal


def _peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
