"""The side of Snakemake, which owns the server."""

import atexit
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress

from derivbench.pipeline.warm.client import ADDRESS


def start(python_path: str) -> None:
    """Jobs that start from now on use the server, and wait for it to be ready.

    Only Linux can safely fork a process that has loaded these libraries.
    """
    if sys.platform != "linux":
        return
    # Whoever reaches the socket can run jobs, so it lies in a folder of mode 700.
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        folder = tempfile.TemporaryDirectory(prefix="derivbench-")
        atexit.register(folder.cleanup)
        address = os.path.join(folder.name, "socket")
        listener.bind(address)
        listener.listen(socket.SOMAXCONN)
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "derivbench.pipeline.warm.server", str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            env=os.environ | {"PYTHONPATH": python_path},
        )
        atexit.register(server.kill)
        os.environ[ADDRESS] = address
