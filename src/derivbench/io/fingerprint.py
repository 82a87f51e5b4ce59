"""Hashes of source code and files, which decide what is stale."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^\s*from derivbench([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_DISCOVER = re.compile(r'discover\(\s*"derivbench\.([\w.]+)"')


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
        module = waiting.pop()
        if module not in seen:
            seen.add(module)
            waiting += _read(module)[1]
    return of_text(sorted((module, _read(module)[0]) for module in seen))


def imported_by(source: str) -> list[str]:
    """The modules of this package that some source code imports or discovers."""
    names = []
    for parent, members in _IMPORT.findall(source):
        names.append(parent)
        names += [f"{parent}.{member}" for member in re.findall(r"\w+", members)]
    for package in _DISCOVER.findall(source):
        files = _source_file(package).parent.glob("*.py")
        names += [f"{package}.{file.stem}" for file in files]
    names = [name.lstrip(".") for name in names]
    return [name for name in names if name and _source_file(name).is_file()]


def _source_file(module: str) -> Path:
    place = PACKAGE.joinpath(*module.split("."))
    return place / "__init__.py" if (place / "__init__.py").is_file() else place.with_suffix(".py")


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """The hash of one module, and the modules that it leads to."""
    file = _source_file(module)
    source = file.read_text(encoding="utf-8")
    package = module.rpartition(".")[0]
    assets = _assets(file.parent) if file.name == "__init__.py" and module != "bundle" else []
    return of_text(source, assets), imported_by(source) + ([package] if package else [])


def _assets(package: Path) -> list[tuple[str, str]]:
    """The templates, scripts and data that lie in a package, outside its subpackages."""
    files = []
    for entry in package.iterdir():
        if entry.is_file():
            files.append(entry)
        elif entry.name != "__pycache__" and not (entry / "__init__.py").exists():
            files += [file for file in entry.rglob("*") if file.is_file()]
    wanted = [file for file in files if file.suffix != ".py" and not file.name.startswith(".")]
    return sorted((file.relative_to(package).as_posix(), of_file(file)) for file in wanted)
