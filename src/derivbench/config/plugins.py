"""Packages in which each file adds an entry, such as a reader or a table."""

import importlib
import pkgutil
from functools import cache
from types import ModuleType


@cache
def discover(package: str) -> list[ModuleType]:
    """Import every module of a package, in order of their names.

    Write the package's name out in the call: the hash of a stage's code follows it, as it does
    an import.
    """
    places = importlib.import_module(package).__path__
    names = sorted(found.name for found in pkgutil.iter_modules(places))
    return [importlib.import_module(f"{package}.{name}") for name in names]
