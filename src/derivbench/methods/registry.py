"""Finding methods by name, among ours and those in users' modules."""

import importlib
import importlib.util
import pkgutil
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

from derivbench.config import naming
from derivbench.config.errors import InputError
from derivbench.config.settings import plain_name
from derivbench.io import fingerprint
from derivbench.methods.contract import Method

_BESIDE: dict[str, list[str]] = {}  # a user's module, and the files of theirs that it imported


class Registry:
    def __init__(self, modules: Iterable[str] = (), functions: Iterable[Callable] = ()) -> None:
        self.methods: dict[str, Method] = {}
        theirs = {name: _import(name) for name in modules}
        self.loaded = {name: module.__name__ for name, module in theirs.items()}
        everything = [*_ours(), *theirs.values()]
        for function in [*(f for module in everything for f in _marked(module)), *functions]:
            self._add(function)

    def _add(self, function: Any) -> None:
        if not hasattr(function, "derivbench_method"):
            raise InputError(f"{function!r} is not a method's name, or marked with @method")
        defined: Method = function.derivbench_method
        stem = plain_name(defined.name.removesuffix("<k>"))
        names = {defined.name: defined}
        if function.derivbench_k is not None:
            names[stem] = replace(
                defined, name=stem, predict=partial(function, k=function.derivbench_k)
            )
        for name, found in names.items():
            if self.methods.setdefault(name, found).module != found.module:
                raise InputError(
                    f"{found.module}: the method name {name!r} is taken; choose another"
                )

    def refuse_taken(self, names: Iterable[str]) -> None:
        """Tests and claims go by name, so vectors from elsewhere must not pass for a method."""
        for name in names:
            if name in self.methods or re.sub(r"\d+$", "<k>", name) in self.methods:
                raise InputError(f"predicted: the method name {name!r} is taken; choose another")

    def __getitem__(self, name: str) -> Method:
        template, k = naming.resolve("method", name, self.methods)
        found = self.methods[template]
        return (
            found if k is None else replace(found, name=name, predict=partial(found.predict, k=k))
        )


def code_of(module: str) -> str:
    """A hash of the code behind a module's methods."""
    if module in _BESIDE:
        sources = [Path(file).read_text("latin-1") for file in _BESIDE[module]]
        ours = fingerprint.imported_by("\n".join(sources))
        return fingerprint.of_text(sources, fingerprint.of_code(*ours))
    return fingerprint.of_code(module.removeprefix("derivbench."))


@cache
def _ours() -> list[ModuleType]:
    names = [found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)])]
    return [importlib.import_module(f"derivbench.methods.{name}") for name in names]


def _marked(module: ModuleType) -> Iterator[Callable]:
    for value in vars(module).values():
        defined = getattr(value, "derivbench_method", None)
        if isinstance(defined, Method) and defined.module == module.__name__:
            yield value


def _import(name: str) -> ModuleType:
    """A file's path, or the name of an installed module."""
    before = set(sys.modules)
    if name.endswith(".py"):
        path = Path(name).expanduser().resolve()
        if not path.is_file():
            raise InputError(f"modules: {name}: no such file")
        own = f"user_{re.sub('[^A-Za-z0-9]', '_', path.stem)}_{fingerprint.of_text(name)[:6]}"
        spec = importlib.util.spec_from_file_location(own, path)
        assert spec
        module = sys.modules[own] = importlib.util.module_from_spec(spec)
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        # Compiled from source, since cached bytecode misses an edit within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    else:
        try:
            module = importlib.import_module(name)
        except ModuleNotFoundError as error:
            raise InputError(f"modules: {name}: {error}; give a path ending in .py") from None
    if not any(_marked(module)):
        raise InputError(f"modules: {name} defines no function marked with @method")
    home = Path(module.__file__ or "").parent
    files = (
        getattr(sys.modules[new], "__file__", None) for new in sorted(set(sys.modules) - before)
    )
    beside = [file for file in files if file and home in Path(file).parents[:2]]
    _BESIDE.setdefault(module.__name__, [str(module.__file__), *beside])
    return module
