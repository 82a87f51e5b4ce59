"""Runs one job: launch.py THREADS LOG, with the job and its files as JSON lines.

It is started by its path, so that it also works in an environment where the package is absent.
"""

import importlib
import importlib.util
import json
import os
import sys
import time
import traceback
from pathlib import Path


def _load_package() -> None:
    spec = importlib.util.spec_from_file_location(
        "derivbench", Path(__file__).parents[1] / "__init__.py"
    )
    assert spec and spec.loader
    sys.modules["derivbench"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["derivbench"])


def _paths(value: str | list[str]) -> Path | list[Path]:
    return Path(value) if isinstance(value, str) else [Path(item) for item in value]


def main(threads: str, log: str) -> int:
    started = time.monotonic()
    # Snakemake sets these to the rule's threads, which may be more than there are CPUs.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    _load_package()
    from derivbench.compute import cpus
    from derivbench.config.errors import InputError, explained
    from derivbench.io import atomic, progress

    progress.terminal = os.fdopen(os.dup(2), "w", buffering=1, errors="replace")
    with open(log, "w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    job, named = map(json.loads, sys.stdin)
    try:
        for output in named["outputs"]:
            atomic.sweep(output)
        files = {name: _paths(value) for name, value in named["files"].items()}
        settings = {name: value for name, value in job["settings"].items() if name != "stamp"}
        module = importlib.import_module(f"derivbench.workflow.jobs.{job['job']}")
        working = time.monotonic()
        module.run(threads=cpus.usable(int(threads)), **files, **settings)
    except (InputError, OSError) as error:
        progress.say(f"Error: {explained(error)}")
        return 2
    except Exception:
        progress.say(traceback.format_exc())
        return 1
    worked = time.monotonic() - working
    print(f"Started in {working - started:.2f} s, worked for {worked:.2f} s{_peak()}")
    return 0


def _peak() -> str:
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return f", peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6:.0f} MB"


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # all files are closed, and unloading the libraries takes a while
