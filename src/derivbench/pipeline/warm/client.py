"""The side of a job's command. It imports next to nothing, since it is there to save that time."""

import json
import os
import socket
import sys

ADDRESS = "DERIVBENCH_SERVER"  # the variable that names the server's socket
STREAMS = [0, 1, 2]
ACCEPTED = b"+"


def run(arguments: list[str]) -> int | None:
    """The job's exit status, or None if no server takes the job."""
    if ADDRESS not in os.environ:
        return None
    request = {"arguments": arguments, "environment": dict(os.environ), "folder": os.getcwd()}
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(os.environ[ADDRESS])
            socket.send_fds(connection, [b"."], STREAMS)
            connection.sendall(json.dumps(request).encode() + b"\n")
            if connection.recv(1) != ACCEPTED:
                return None
        except OSError:
            return None
        try:
            status = connection.recv(1)
        except KeyboardInterrupt:  # hanging up ends the job
            return 130
    if not status:
        with open(arguments[arguments.index("--log") + 1], "a") as log:
            for file in (sys.stderr, log):
                print("Error: the job was killed, perhaps for lack of memory", file=file)
        return 137
    return status[0]
