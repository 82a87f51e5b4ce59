"""`derivbench run`: the workflow, with Snakemake's output cut down to progress and the outcome."""

import os
import queue
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO

from derivbench.cli.status import Status
from derivbench.cli.transcript import Transcript
from derivbench.pipeline.rules import command

_SNAKEMAKES_OWN = re.compile(
    r"--dry-?run|-[a-zA-Z]*[npq][a-zA-Z]*|--quiet|--printshellcmds|-h|--help"
)
"""Options that ask for Snakemake's output, or set its amount."""


def main(arguments: list[str]) -> int:
    snakemake = command.snakemake([one for one in arguments if one != "--verbose"])
    if "--verbose" in arguments or any(map(_SNAKEMAKES_OWN.fullmatch, arguments)):
        os.execve(sys.executable, snakemake, command.environment())
    transcript = Transcript()
    with subprocess.Popen(
        snakemake, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=command.environment()
    ) as process:
        signal.signal(signal.SIGINT, lambda *_: None)  # Snakemake gets it too, and cleans up
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        _follow(process, transcript)
    if process.returncode:
        print(transcript.failure(), file=sys.stderr)
    elif transcript.had_nothing_to_do:
        print("Nothing to be done: the results are current.")
        print(_standing_results(transcript.results, arguments), end="")
    elif not transcript.started:  # it was asked for something else, such as --unlock
        print(*transcript.lines, sep="\n", file=sys.stderr)
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


def _follow(process: subprocess.Popen, transcript: Transcript) -> None:
    """Jobs and the summary speak on standard output, and Snakemake on standard error."""
    lines: queue.Queue[tuple[bool, str | None]] = queue.Queue()

    def read(pipe: IO[bytes], for_user: bool) -> None:
        for line in pipe:
            lines.put((for_user, line.decode(errors="replace").rstrip("\r\n")))
        lines.put((for_user, None))

    for pipe, for_user in ((process.stdout, True), (process.stderr, False)):
        threading.Thread(target=read, args=(pipe, for_user), daemon=True).start()
    open_pipes = 2
    with Status(transcript) as status:
        while open_pipes:
            try:
                for_user, line = lines.get(timeout=1)
            except queue.Empty:
                status.refresh()
                continue
            if line is None:
                open_pipes -= 1
            elif for_user:
                status.say(line)
            elif transcript.read(line):
                status.refresh()


def _standing_results(results: Path | None, arguments: list[str]) -> str:
    from derivbench.pipeline import summary

    if results is None:
        return ""
    partial = [
        one for one in arguments if one in ("fetch", "folds") or results in Path(one).parents
    ]
    return summary.after_run(results, partial or [one for one in arguments if one == "spelling"])
