"""Loading a user's Python module, and finding every file that shapes what it does."""

import ast
import importlib
import importlib.util
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from derivbench.config.errors import InputError
from derivbench.io import checksums, fingerprint

_FOLDERS: set[str] = set()  # those of users' files, which we have added to the module path


class UserModule(NamedTuple):
    name: str  # as the user gave it
    module: ModuleType
    files: list[Path]
    """Its source, the user's own modules that it imports, and the data that it read on loading."""


def load(name: str) -> UserModule:
    """From a file's path, or the name of an installed module. It is always read anew."""
    source = _source_of(name)
    sources = _with_imports(source, package=None if name.endswith(".py") else name)
    _unload(sources)
    with _watching_reads() as read:
        try:
            module = _execute(source) if name.endswith(".py") else importlib.import_module(name)
        except (ImportError, SyntaxError) as error:
            raise InputError(f"modules: {name}: {type(error).__name__}: {error}") from None
    nearby = (source.parent, Path.cwd())
    data = {file for file in read if _is_data(file) and any(map(file.is_relative_to, nearby))}
    return UserModule(name, module, [source, *sorted((sources | data) - {source})])


def _source_of(name: str) -> Path:
    if name.endswith(".py"):
        path = Path(name).expanduser().resolve()
        if not path.is_file():
            raise InputError(f"modules: {name}: no such file")
        _search_also(str(path.parent))
        importlib.invalidate_caches()
        return path
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        spec = None
    if not (spec and spec.has_location and spec.origin):
        raise InputError(f"modules: {name}: no such module; give a path ending in .py")
    return Path(os.path.abspath(spec.origin))


def _search_also(folder: str) -> None:
    """After the libraries, so that a user's `random.py` hides none, but ahead of other projects."""
    if folder in _FOLDERS and folder in sys.path:
        sys.path.remove(folder)
    if folder not in sys.path:
        others = [at for at, known in enumerate(sys.path) if known in _FOLDERS]
        sys.path.insert(min(others, default=len(sys.path)), folder)
        _FOLDERS.add(folder)


def _execute(path: Path) -> ModuleType:
    stem = re.sub("[^A-Za-z0-9]", "_", path.stem)
    name = f"user_{stem}_{checksums.of_file(path)[:6]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _with_imports(source: Path, package: str | None) -> set[Path]:
    """The file and all that it imports, at any depth and also inside functions.

    Installed libraries are left out, except the one that the module itself belongs to.
    """
    top = package and package.partition(".")[0]
    found, waiting = set(), [source]
    while waiting:
        file = waiting.pop()
        if file in found:
            continue
        found.add(file)
        for name, places in _imports(file):
            for imported in _locate(name, places):
                if name.partition(".")[0] == top or places or not _is_library(imported):
                    waiting.append(imported)
    return found


def _unload(sources: set[Path]) -> None:
    """Forget these files, and all else that came from users' folders: names may recur there."""
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if file and name != "__main__":
            file = Path(os.path.abspath(file))
            if file in sources or str(file.parent) in _FOLDERS:
                del sys.modules[name]
    for file in sources:  # cached bytecode would hide an edit within the same second
        if not _is_library(file):
            with suppress(OSError):
                os.unlink(importlib.util.cache_from_source(str(file)))


def _imports(file: Path) -> Iterator[tuple[str, list[str] | None]]:
    """Each dotted name that a file may import, with the folder that a relative one starts in."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return  # importing it reports the line
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            places = [str(file.parents[node.level - 1])] if node.level else None
            for alias in node.names:
                yield ".".join(filter(None, [node.module, alias.name])), places
            if node.module:
                yield node.module, places


def _locate(name: str, places: list[str] | None) -> Iterator[Path]:
    """The source of each part of a dotted name, without running any of it."""
    if name.partition(".")[0] in ("derivbench", *sys.builtin_module_names):
        return
    for part in name.split("."):
        spec = PathFinder.find_spec(part, places)
        if spec is None:
            return
        if spec.origin and spec.origin.endswith(".py"):
            yield Path(os.path.abspath(spec.origin))
        if spec.submodule_search_locations is None:
            return
        places = [os.path.join(folder, part) for folder in places or sys.path]


def _is_library(file: Path) -> bool:
    paths = sysconfig.get_paths()
    folders: list[Any] = [
        paths["stdlib"],
        paths["purelib"],
        *site.getsitepackages(),
        fingerprint.PACKAGE,
    ]
    return "site-packages" in file.parts or any(map(file.is_relative_to, folders))


def _is_data(file: Path) -> bool:
    hidden = file.name.startswith(".") or ".cache" in file.parts
    return file.is_file() and not hidden and not _is_library(file)


_reads: list[set[Path]] = []
_listening = False


@contextmanager
def _watching_reads() -> Iterator[set[Path]]:
    """Yield the set of files that Python opens for reading inside the block."""
    global _listening
    if not _listening:  # an audit hook cannot be removed
        sys.addaudithook(_note_read)
        _listening = True
    _reads.append(set())
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield _reads[-1]
    finally:
        _reads.pop()
        sys.dont_write_bytecode = before


def _note_read(event: str, arguments: tuple[Any, ...]) -> None:
    if _reads and event == "open":
        path, _, flags = arguments
        if not isinstance(path, int) and flags & os.O_ACCMODE == os.O_RDONLY:
            file = Path(os.path.abspath(os.fsdecode(path)))
            if file.parent.name == "__pycache__":  # bytecode stands for its source
                file = file.parents[1] / f"{file.name.partition('.')[0]}.py"
            _reads[-1].add(file)
