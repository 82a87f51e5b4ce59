"""Hashes of source code and files, which decide what is stale."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^\s*from derivbench([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def of_file(path: str | Path) -> str:
    """Large blocks, since on a thread of its own this waits for the GIL after each."""
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(1 << 23):
            digest.update(block)
    return digest.hexdigest()


def of_text(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def of_code(*modules: str) -> str:
    """A hash of modules such as "search.shards", and of all that they import from this package.

    It depends on contents alone, so it survives a reinstall.
    """
    seen: set[str] = set()
    waiting = list(modules)
    while waiting:
        if (module := waiting.pop()) not in seen:
            seen.add(module)
            waiting += _read(module)[1]
    return of_text(sorted((module, _read(module)[0]) for module in seen))


def _path(module: str) -> Path:
    return PACKAGE / f"{module.replace('.', '/')}.py"


@cache
def _read(module: str) -> tuple[str, list[str]]:
    source = _path(module).read_text(encoding="utf-8")
    return of_text(source), imported_by(source)


def imported_by(source: str) -> list[str]:
    """The modules of this package that some source code imports."""
    named = [
        name.lstrip(".")
        for parent, members in _IMPORT.findall(source)
        for name in (parent, *(f"{parent}.{member}" for member in re.findall(r"\w+", members)))
    ]
    return [name for name in named if name and _path(name).is_file()]
