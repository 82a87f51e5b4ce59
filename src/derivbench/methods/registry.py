"""Finding methods by name, among ours and those in users' modules."""

import importlib
import pkgutil
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

from derivbench.config import naming
from derivbench.config.errors import InputError
from derivbench.config.settings import plain_name
from derivbench.methods.contract import Method


class Registry:
    def __init__(
        self, modules: Iterable[ModuleType] = (), functions: Iterable[Callable] = ()
    ) -> None:
        self.methods: dict[str, Method] = {}
        marked = [function for module in [*_ours(), *modules] for function in defined_in(module)]
        for function in dict.fromkeys([*marked, *functions]):
            self._add(function)
        for name, method in self.methods.items():
            template = _template(name)
            if template != name and template in self.methods:
                raise _taken(name, method, self.methods[template])

    def _add(self, function: Any) -> None:
        method = method_of(function)
        stem = plain_name(method.name.removesuffix("<k>"))
        variants = [method]
        if function.derivbench_k is not None:
            with_default = partial(function, k=function.derivbench_k)
            variants.append(replace(method, name=stem, predict=with_default))
        for variant in variants:
            if variant.name in self.methods:
                raise _taken(variant.name, variant, self.methods[variant.name])
            self.methods[variant.name] = variant

    def refuse_taken(self, names: Iterable[str]) -> None:
        """Tests and claims go by name, so vectors from elsewhere must not pass for a method."""
        for name in names:
            if name in self.methods or _template(name) in self.methods:
                raise InputError(f"predicted: the method name {name!r} is taken; choose another")

    def __getitem__(self, name: str) -> Method:
        template, k = naming.resolve("method", name, self.methods)
        method = self.methods[template]
        if k is None:
            return method
        return replace(method, name=name, predict=partial(method.predict, k=k))


def method_of(function: Any) -> Method:
    if not isinstance(getattr(function, "derivbench_method", None), Method):
        raise InputError(f"{function!r} is not a method's name, or marked with @method")
    return function.derivbench_method


def defined_in(module: ModuleType) -> Iterator[Callable]:
    """The module's methods, without those that it only imports."""
    for value in vars(module).values():
        method = getattr(value, "derivbench_method", None)
        if isinstance(method, Method) and method.module == module.__name__:
            yield value


def _template(name: str) -> str:
    return re.sub(r"[1-9]\d*$", "<k>", name)


def _taken(name: str, method: Method, earlier: Method) -> InputError:
    places = " and ".join(_place(one) for one in (earlier, method))
    return InputError(f"the method name {name!r} is taken twice, by {places}; rename one")


def _place(method: Method) -> str:
    function = getattr(method.predict, "func", method.predict)
    code = getattr(function, "__code__", None)
    if code is None:
        return method.module
    return f"{function.__name__} ({Path(code.co_filename).name}, line {code.co_firstlineno})"


@cache
def _ours() -> list[ModuleType]:
    """Not through `discover`: an edit of one method must not rerun the others."""
    names = [found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)])]
    return [importlib.import_module(f"derivbench.methods.{name}") for name in names]
