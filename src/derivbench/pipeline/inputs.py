"""What a stage can be given. Each kind has an `identity` that follows from content alone."""

import json
import uuid
from functools import cached_property
from pathlib import Path
from typing import Any

from derivbench.config.errors import InputError
from derivbench.io import checksums, store


class Input:
    @property
    def identity(self) -> str:
        raise NotImplementedError

    @property
    def recipe(self) -> str:
        """The identity without our own code, for work that an upgrade must not redo."""
        return self.identity

    @property
    def argument(self) -> Any:
        """What the stage's function gets."""
        raise NotImplementedError

    def origin(self) -> tuple[str, dict[str, str]]:
        """Its name and its files' checksums, for the record of a run."""
        path: Path = self.argument
        found = checksums.by_name(path)
        found.pop(store.RECORD, None)
        return path.name, found


class File(Input):
    """A user's file or folder. `owner` and `advice` make the message if it is missing."""

    def __init__(self, path: str | Path, owner: str = "the run", advice: str = "") -> None:
        self.path, self.owner, self.advice = Path(path).expanduser(), owner, advice

    @cached_property
    def identity(self) -> str:
        if not self.path.exists():
            missing = f"{self.owner} needs {self.path}, which does not exist. {self.advice}"
            raise InputError(missing.strip())
        return checksums.of_path(self.path)

    @property
    def argument(self) -> Path:
        return self.path


class InMemory(Input):
    """An object that a Python caller passed. Without a checksum, it equals nothing else."""

    def __init__(self, value: Any, name: str, checksum: str | None = None) -> None:
        self.value, self.name, self.checksum = value, name, checksum
        self._unique = uuid.uuid4().hex

    @property
    def identity(self) -> str:
        return self.checksum or self._unique

    @property
    def argument(self) -> "InMemory":
        return self

    def origin(self) -> tuple[str, dict[str, str]]:
        return self.name, {self.name: self.checksum} if self.checksum else {}


class Finished(Input):
    """The folder of a stage that has run, as its record describes it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.record = json.loads((folder / store.RECORD).read_bytes())

    @cached_property
    def identity(self) -> str:
        if not self.record["known_by_content"]:
            return str(self.record["key"])
        if self.record["one_entry"]:
            return checksums.of_path(self.argument)
        files = self.record["files"]
        return checksums.combined({name: file["sha256"] for name, file in files.items()})

    @property
    def recipe(self) -> str:
        return self.identity if self.record["known_by_content"] else str(self.record["recipe"])

    @property
    def argument(self) -> Path:
        if self.record["one_entry"]:
            return self.folder / Path(next(iter(self.record["files"]))).parts[0]
        return self.folder
