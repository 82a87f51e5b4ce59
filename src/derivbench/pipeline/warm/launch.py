"""The side of Snakemake, which owns the server."""

import atexit
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from derivbench.io import fingerprint
from derivbench.pipeline.warm.client import ADDRESS


def python_path(code: Path) -> str:
    """PYTHONPATH with this folder in front."""
    return os.pathsep.join(filter(None, [str(code), os.environ.get("PYTHONPATH")]))


class Server:
    """It starts at once, and loads the libraries while Snakemake plans the run."""

    def __init__(self, workflow: Any, code: Path = fingerprint.PACKAGE.parent) -> None:
        self._workflow = workflow
        self._process: subprocess.Popen | None = None
        os.environ.pop(ADDRESS, None)
        runs_jobs = workflow.is_main_process and not workflow.output_settings.dryrun
        # Only Linux can safely fork a process that has loaded these libraries.
        forks = sys.platform == "linux" and not workflow.deployment_settings.deployment_method
        if runs_jobs and forks:
            with suppress(OSError):  # such as a path that is too long for a socket
                self._start(code)

    def _start(self, code: Path) -> None:
        # Whoever reaches the socket can run jobs, so it lies in a folder of mode 700.
        folder = tempfile.TemporaryDirectory(prefix="derivbench-")
        atexit.register(folder.cleanup)
        self._address = os.path.join(folder.name, "socket")
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(self._address)
            listener.listen(socket.SOMAXCONN)
            module, number = "derivbench.pipeline.warm.server", listener.fileno()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(number)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[number],
                env=os.environ | {"PYTHONPATH": python_path(code)},
            )
        atexit.register(self._process.kill)

    def offer(self) -> None:
        """To the jobs, if they run on this machine. Snakemake tells that only once it has jobs."""
        if self._process and self._workflow.local_exec:
            os.environ[ADDRESS] = self._address
        elif self._process:
            self._process.kill()
