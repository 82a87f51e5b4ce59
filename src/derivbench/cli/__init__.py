"""The command line. Each command imports what it needs when it runs, so `--help` is instant."""

import argparse
import io
import os
import sys

from derivbench import __version__
from derivbench.cli import clean, compare, evaluate, listing, predict, refetch
from derivbench.compute import garbage
from derivbench.config.errors import InputError, explained


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:  # the process is ours
        arguments = sys.argv[1:]
        garbage.collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a job's locale may be plain ASCII
    try:
        return _dispatch(arguments) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"derivbench: error: {explained(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _dispatch(arguments: list[str]) -> int | None:
    if arguments[:1] == ["run"]:
        from derivbench.cli import run

        return run.main(arguments[1:])
    parser = argparse.ArgumentParser(
        prog="derivbench", description="How well do word vectors capture derivation?"
    )
    parser.add_argument("--version", action="version", version=f"derivbench {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    commands.add_parser(
        "run", help="run the workflow here; takes --verbose and Snakemake's arguments"
    )
    for module in (evaluate, compare, predict, listing, clean, refetch):
        module.add_to(commands)
    options = parser.parse_args(predict.with_pattern_joined(arguments))
    return options.run(options)
