"""Load the libraries, then fork for each job: python -m derivbench.pipeline.warm.server SOCKET

SOCKET is the number of a listening socket that it inherits. It ends when its input is closed.
"""

import gc
import importlib
import json
import os
import select
import signal
import socket
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator

from derivbench.io import fingerprint
from derivbench.pipeline.warm.client import ACCEPTED, STREAMS


def serve(listener: socket.socket) -> None:
    gc.disable()  # all that is loaded stays
    code = _state_of_code()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # no one waits for a job but its client
    loading, is_loading = _load(), True
    while True:
        if is_loading:
            is_loading = next(loading, False)
        ready = select.select([listener, sys.stdin], [], [], 0 if is_loading else None)[0]
        if sys.stdin in ready:
            return
        if ready:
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


def _state_of_code() -> dict[str, int]:
    """When each of the package's files last changed."""
    changed = {}
    for parent, folders, names in os.walk(fingerprint.PACKAGE):
        folders[:] = [name for name in folders if name != "__pycache__"]
        for name in names:
            file = os.path.join(parent, name)
            changed[file] = os.stat(file).st_ctime_ns
    return changed


def _load() -> Iterator[bool]:
    """In the order in which a run needs it. A job may start at each pause."""
    from derivbench.pipeline import job

    job.limit_libraries()
    _import("derivbench.datasets.files", "derivbench.datasets.reading", "pyarrow.pandas_compat")
    yield True

    import numpy as np

    from derivbench.compute import blas, cpus
    from derivbench.methods.registry import Registry
    from derivbench.spaces.unit import to_unit

    _import("derivbench.evaluation.records", "derivbench.search.shards")
    Registry()
    with blas.single_threaded():
        to_unit(np.ones((1, 1)), cpus.available())  # Numba sets itself up for its first kernel
    yield True

    from derivbench.results import registry

    _import("derivbench.results.tabulate", "pyarrow.dataset", "simplemma")
    registry.registered()
    fingerprint.of_code("pipeline.stages.tabulate_results", "pipeline.stages.rank_letters")


def _import(*modules: str) -> None:
    for module in modules:
        importlib.import_module(module)


def _run_job(connection: socket.socket) -> None:
    """Become what the client's process would have been, and report the job's status to it."""
    from derivbench.pipeline import job

    gc.freeze()
    gc.enable()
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
    except Exception:  # before the job had its log
        traceback.print_exc()
        status = 1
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
