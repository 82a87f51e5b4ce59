"""`derivbench predict`."""

import argparse
import json
from pathlib import Path
from typing import Any

from derivbench.config.errors import InputError


def add_to(commands: Any) -> None:
    parser = commands.add_parser("predict", help="the likeliest derived words for any base")
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help="the base words")
    add("--file", type=Path, help="more base words, one per line")
    add("--encoding", metavar="NAME", help="that of --file; default: UTF-8, or as Excel saves it")
    add("--pattern", required=True, help="such as an- or -ly")
    add("--dataset", required=True, metavar="NAME", help="the pairs to learn from")
    add("--space", metavar="NAME", help="default: the first selected one of the language")
    add("--method", default="bestadd5", metavar="NAME", help="default: %(default)s")
    add("--scaling", default="ls15", metavar="NAME", help="default: %(default)s")
    add("--top", type=int, default=10, metavar="N", help="default: %(default)s")
    add("--json", action="store_true", help="print a list with one record per word")
    add("--configfile", action="append", default=[], metavar="FILE", help="more configuration")


def with_pattern_joined(arguments: list[str]) -> list[str]:
    """In `--pattern -ly`, argparse would take the suffix for an option."""
    joined: list[str] = []
    for argument in arguments:
        if joined[-1:] in (["--pattern"], ["--patterns"]):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def run(options: argparse.Namespace) -> int:
    from derivbench.api.predicting import predict
    from derivbench.io.text import read_words

    words = options.words + (read_words(options.file, options.encoding) if options.file else [])
    if not words:
        raise InputError("give a word, or a file of words with --file")
    records = predict(
        words,
        options.pattern,
        options.dataset,
        space=options.space,
        method=options.method,
        scaling=options.scaling,
        top=options.top,
        configfiles=options.configfile,
    )
    failed = [record["error"] for record in records if "error" in record]
    if options.json:
        print(json.dumps(records, ensure_ascii=False, indent=1))
    elif len(failed) < len(records):
        print("\n\n".join(_text(record) for record in records if "error" not in record))
    if failed:
        raise InputError("\n".join(failed))
    return 0


def _text(record: dict[str, Any]) -> str:
    def pairs(key: str) -> str:
        return ", ".join(f"{pair['base']} → {pair['derived']}" for pair in record[key])

    lines = ["{base} + {pattern}  ({method}, {scaling}; {dataset} in {space})".format(**record)]
    for place, found in enumerate(record["predictions"], 1):
        lines.append(f"{place:4}. {found['word']:<28} {found['distance']:7.3f}")
    if record["exemplars"]:
        lines.append(f"Exemplars: {pairs('exemplars')}")
    lines += [
        f"The dataset's answer, {a['word']}, has rank {a['rank']:,}." for a in record["answers"]
    ]
    if record["left_out"]:
        lines.append(f"Left out of training: {pairs('left_out')}")
    # Words from a downloaded space must not be able to steer the terminal.
    return "\n".join(
        "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines
    )
