"""Load the libraries, then fork for each job: python -m derivbench.pipeline.warm.server SOCKET

SOCKET is the number of a listening socket that it inherits. It ends when its input is closed.
"""

import importlib
import json
import os
import select
import signal
import socket
import sys
import tempfile
import threading

from derivbench.io import fingerprint
from derivbench.pipeline.warm.client import ACCEPTED, STREAMS

LOADED = ("datasets.files", "datasets.reading", "evaluation.records", "results.tabulate")


def serve(listener: socket.socket) -> None:
    code = _state_of_code()
    _load()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # no one waits for a job but its client
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as connection:
            # After an edit, a job would run the old code under the new code's key.
            if _state_of_code() != code:
                return
            if os.fork() == 0:
                try:
                    listener.close()
                    _run_job(connection)
                finally:
                    os._exit(0)


def _state_of_code() -> dict[str, tuple[int, int]]:
    files = (file for file in fingerprint.PACKAGE.rglob("*") if "__pycache__" not in file.parts)
    states = {str(file): file.stat() for file in files if file.is_file()}
    return {name: (state.st_ctime_ns, state.st_size) for name, state in states.items()}


def _load() -> None:
    from derivbench.pipeline import job

    job.limit_libraries()
    for module in LOADED:
        importlib.import_module(f"derivbench.{module}")
    import numpy as np

    from derivbench.compute import blas, cpus
    from derivbench.spaces.unit import to_unit

    with blas.single_threaded():
        to_unit(np.ones((1, 1)), cpus.available())  # Numba sets itself up for its first kernel


def _run_job(connection: socket.socket) -> None:
    """Become what the client's process would have been, and report the job's status to it."""
    from derivbench.pipeline import job

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    _, streams, _, _ = socket.recv_fds(connection, 1, len(STREAMS))
    for stream, number in zip(streams, STREAMS, strict=True):
        os.dup2(stream, number)
        os.close(stream)
    request = json.loads(connection.makefile("rb").readline())
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    tempfile.tempdir = None
    connection.sendall(ACCEPTED)
    threading.Thread(target=_end_with_client, args=(connection,), daemon=True).start()
    try:
        status = job.main(*request["arguments"])
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else 1
    sys.stdout.flush()
    connection.sendall(bytes([status % 256]))


def _end_with_client(connection: socket.socket) -> None:
    try:
        connection.recv(1)
    finally:
        os._exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
