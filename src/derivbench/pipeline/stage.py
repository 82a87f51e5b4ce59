"""A stage: one typed function from files and settings to a folder."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

from pydantic import ConfigDict, validate_call

from derivbench.io import fingerprint

SUPPLIED = ("out", "threads", "key")
"""What a stage may ask for beside its arguments: an empty folder, its CPUs, and its own key."""


@dataclass(frozen=True)
class Stage:
    function: Callable[..., None]
    unkeyed: Collection[str] = ()
    """Arguments that cannot change the result. `label`, the name for messages, never does."""
    variant: str | None = None
    """An unkeyed setting that joins the folder's name, where any variant serves later stages."""
    known_by_content: bool = False
    """Making it again may give other bytes, so later stages are keyed by those bytes."""
    irreplaceable: bool = False
    """It may have taken days: its key ignores our code, and its files are never deleted."""
    one_entry: bool = False
    """Later stages get the one file or folder that it made, not the folder around that."""
    refers_to: str | None = None
    """An input that its folder points into, and is of no use without."""
    consumes: str | None = None
    """An input whose folders are of no use once this one is made."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def code(self) -> str:
        """The hash of the stage's module, and of all of ours that it imports."""
        return fingerprint.of_code(self.function.__module__.removeprefix("derivbench."))

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """Each argument's type."""
        signature = inspect.signature(self.function)
        return {name: parameter.annotation for name, parameter in signature.parameters.items()}

    def is_file(self, name: str) -> bool:
        """Arguments whose type mentions `Path` are files. All others are settings."""
        kind = self.parameters.get(name)
        return name not in SUPPLIED and Path in (kind, *get_args(kind))

    def is_keyed(self, name: str) -> bool:
        return name != "label" and name not in self.unkeyed

    def call(self, files: dict[str, list[Any]], settings: dict[str, Any]) -> None:
        """Settings arrive as JSON data, and are turned into the types that the function names."""
        arguments = {name: value for name, value in settings.items() if name in self.parameters}
        for name in filter(self.is_file, self.parameters):
            given = files.get(name, [])
            several = self.parameters[name] == list[Path]
            arguments[name] = given if several else next(iter(given), None)
        typed = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(self.function)
        typed(**arguments)


def stage(**traits: Any) -> Callable[[Callable[..., None]], Stage]:
    """Mark the one function of a module in `stages/`, with any of the traits of `Stage`.

    Planning imports every stage, so a stage imports heavy libraries inside its function.
    """
    return lambda function: Stage(function, **traits)
