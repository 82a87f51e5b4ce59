"""A stage with its arguments, and the key that decides whether its result is current.

The key is a hash of the inputs' identities, the settings and the stage's code, and names the
result's folder. So a changed input asks for another folder, and no old one can pass for it.
"""

import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from derivbench.config.errors import InputError
from derivbench.io import fingerprint, store
from derivbench.pipeline.inputs import File, Finished, Input
from derivbench.pipeline.stage import Stage


class Step(Input):
    """Its result lies in `root/<stage>/<key>`.

    A setting may be a function, which is called once the inputs are known. Two settings reach
    no stage that does not name them: `label`, and `keyed_on`, which is whatever else shapes the
    result, such as a file's ending.
    """

    def __init__(self, stage: Stage, root: Path, /, **arguments: Any) -> None:
        self.stage, self.root = stage, root
        self.label: str = arguments.get("label", "")
        self.files: dict[str, list[Input]] = {}
        self._settings: dict[str, Any] = {}
        for name, value in arguments.items():
            if not stage.is_file(name):
                self._settings[name] = value
            elif value:
                self.files[name] = value if isinstance(value, list) else [value]

    @cached_property
    def settings(self) -> dict[str, Any]:
        """As JSON data."""
        return {name: _as_data(value) for name, value in self._settings.items()}

    def inputs(self) -> list[Input]:
        return [given for files in self.files.values() for given in files]

    def upstream(self) -> Iterator[Input]:
        """The step itself and all that it is made from, each once."""
        seen: set[Input] = set()
        waiting: list[Input] = [self]
        while waiting:
            current = waiting.pop()
            if current not in seen:
                seen.add(current)
                yield current
                waiting += current.inputs() if isinstance(current, Step) else []

    def awaited(self) -> list["Step"]:
        """The steps that must run before this one's key can be known."""
        if "key" in vars(self):
            return []
        found = []
        for given in self.inputs():
            if isinstance(given, Step):
                found += given.awaited() or ([] if given.is_identified() else [given])
        return list(dict.fromkeys(found))

    def is_identified(self) -> bool:
        return not self.stage.known_by_content or self.is_done()

    @cached_property
    def key(self) -> str:
        if self.stage.irreplaceable:
            return self._hash("recipe")
        return fingerprint.of_text(self._hash("identity"), self.stage.code)

    def _hash(self, of_inputs: str) -> str:
        keyed = self.stage.is_keyed
        files = {
            name: [getattr(given, of_inputs) for given in inputs]
            for name, inputs in self.files.items()
            if keyed(name)
        }
        settings = {name: _as_data(value) for name, value in self._settings.items() if keyed(name)}
        return fingerprint.of_text(json.dumps([self.stage.name, files, settings], sort_keys=True))

    @property
    def identity(self) -> str:
        return Finished(self.folder).identity if self.stage.known_by_content else self.key

    @property
    def recipe(self) -> str:
        return self.identity if self.stage.known_by_content else self._recipe

    @cached_property
    def _recipe(self) -> str:
        return self._hash("recipe")

    @property
    def folder(self) -> Path:
        variant = f"-{self.settings[self.stage.variant]}" if self.stage.variant else ""
        return self.root / self.stage.name / f"{self.key}{variant}"

    @property
    def argument(self) -> Path:
        return Finished(self.folder).argument

    def is_done(self) -> bool:
        referred = self.files.get(self.stage.refers_to or "", [])
        if any(isinstance(step, Step) and not step.is_done() for step in referred):
            return False
        return store.record(self.folder) is not None

    def make(self, threads: int) -> Path:
        """Run whatever is missing, in this process, and return the step's folder."""
        while awaited := self.awaited():
            awaited[0].make(threads)
        if not self.is_done():
            for given in self.inputs():
                if isinstance(given, Step):
                    given.make(threads)
            self.run(threads)
        return self.folder

    def run(self, threads: int) -> None:
        """Run this stage alone, unless another process has done so meanwhile."""

        def fill(out: Path) -> None:
            files = {name: [one.argument for one in given] for name, given in self.files.items()}
            supplied = {"out": out, "threads": threads, "key": self.key}
            self.stage.call(files, self.settings | supplied)
            if not self.stage.irreplaceable and not all(map(_is_unchanged, self.inputs())):
                raise changed_meanwhile(self)

        about = {
            "label": self.label,
            "key": self.key,
            "recipe": self._recipe,
            "known_by_content": self.stage.known_by_content,
            "one_entry": self.stage.one_entry,
        }
        store.make(self.folder, fill, about, irreplaceable=self.stage.irreplaceable)
        for used in self.files.get(self.stage.consumes or "", []):
            store.remove(used.argument)


def changed_meanwhile(step: Step) -> InputError:
    return InputError(f"{step.label}: a file or the code changed during the run; run again")


def _is_unchanged(given: Input) -> bool:
    return not isinstance(given, File) or given.identity == File(given.path).identity


def _as_data(value: Any) -> Any:
    """Defaults are left out, so that a new setting leaves old keys as they are."""
    value = value() if callable(value) else value
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_defaults=True)
    return to_jsonable_python(value)
