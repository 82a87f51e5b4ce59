"""The results folder: copies of what the stages made, and a list of which files are ours.

Files come in parts, such as "tables" and "report", each made by one step. A file that is not on
the list, or was edited since, is the user's: it is never overwritten or deleted.
"""

import contextlib
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import BaseModel

from derivbench.config.errors import InputError
from derivbench.io import atomic, checksums, progress, store
from derivbench.pipeline import format1

LIST = "derivbench-files.json"
Parts = dict[str, dict[str, Any]]
"""Each part's `key`, and its `files`, each with the checksums that we may have left there."""


class Publication(BaseModel):
    results: Path
    part: str
    places: dict[str, str] | None = None
    """Where each of the step's files goes. By default all go, under their own names."""
    current: dict[str, str] | None = None
    """The keys of the parts that fit this one. If given, all other parts are withdrawn."""
    inputs: list[Path] = []
    """Files of the run's own, which stay as they are even if we once wrote them."""


def listed(results: Path) -> Parts:
    try:
        return dict(json.loads((results / LIST).read_bytes()))
    except (OSError, ValueError):
        return {}


def is_current(results: Path, part: str, key: str) -> bool:
    entry = listed(results).get(part)
    if entry is None or entry["key"] != key:
        return False
    return all((results / name).is_file() for name in entry["files"])


def publish(made: Path, publication: Publication) -> None:
    results = publication.results
    results.mkdir(parents=True, exist_ok=True)
    record = json.loads((made / store.RECORD).read_bytes())
    places = publication.places or {name: name for name in record["files"]}
    sources = {place: name for name, place in places.items() if name in record["files"]}
    sums = {place: record["files"][name]["sha256"] for place, name in sources.items()}
    with FileLock(results / ".derivbench.lock"):
        folder = _Folder(results, publication.inputs)
        changed = [place for place in sums if folder.needs(place, sums[place])]
        outdated = folder.outdated(publication.part, publication.current)
        atomic.sweep(results / LIST)
        with tempfile.TemporaryDirectory(prefix=f".{LIST}.partial-", dir=results) as side:
            for number, place in enumerate(changed):  # a full disk shows before anything is touched
                shutil.copyfile(made / sources[place], Path(side, str(number)))
            folder.begin(publication.part, outdated, sums)
            for number, place in enumerate(changed):
                (results / place).parent.mkdir(parents=True, exist_ok=True)
                os.replace(Path(side, str(number)), results / place)
        folder.finish(publication.part, record["key"], sums)
    _say_where_earlier_vectors_are(made, publication.part, folder.earlier_key, record["key"])


def refuse_foreign(results: Path, places: list[str]) -> None:
    """Stop before the work if a user's file is where one of these would go."""
    if results.exists() and not results.is_dir():
        raise InputError(f"{results} is a file; the results need a folder")
    ours = {name for entry in listed(results).values() for name in entry["files"]}
    for place in sorted(set(places) - ours - set(format1.result_files(results))):
        if os.path.lexists(results / place) and not (results / "run.json").exists():
            raise _foreign(results / place)


def _foreign(file: Path) -> InputError:
    return InputError(
        f"{file} would be overwritten, but derivbench did not write it as it is now; "
        "move it away, or choose another folder for the results"
    )


class _Folder:
    def __init__(self, results: Path, inputs: list[Path]) -> None:
        self.results, self.parts = results, listed(results)
        self.inputs = {path.resolve() for path in inputs}
        self.earlier_key: str | None = None
        if not self.parts and (files := format1.keep_results(results)):
            sums = {name: [checksums.of_file(results / name)] for name in files}
            self.parts["format 1"] = {"key": None, "files": sums}
            self._save()

    def _written(self, place: str) -> list[str]:
        return [sha for entry in self.parts.values() for sha in entry["files"].get(place, [])]

    def _is_ours(self, place: str) -> bool:
        file = self.results / place
        if file.is_symlink() or not file.is_file() or file.resolve() in self.inputs:
            return False
        return checksums.of_file(file) in self._written(place)

    def needs(self, place: str, sha256: str) -> bool:
        """Whether the file has to be written. Raises if that would destroy a user's."""
        file = self.results / place
        if not os.path.lexists(file):
            return True
        if file.is_file() and checksums.of_file(file) == sha256:
            return False
        if self._is_ours(place) or (not self._written(place) and format1.set_aside(file)):
            return True
        if self._written(place) == [sha256]:  # the user edited it, and we have nothing newer
            return False
        raise _foreign(file)

    def outdated(self, part: str, current: dict[str, str] | None) -> list[str]:
        """The parts that go: this one's earlier files, and those that no longer fit it."""
        self.earlier_key = self.parts.get(part, {}).get("key")
        return [
            name
            for name, entry in self.parts.items()
            if name == part
            or (
                current is not None
                and not name.startswith("vectors/")
                and (entry["key"] is None or entry["key"] != current.get(name))
            )
        ]

    def begin(self, part: str, outdated: list[str], sums: dict[str, str]) -> None:
        """From here on the part is not current, and old and new files both count as ours."""
        for name in outdated:
            for place in self.parts[name]["files"].keys() - sums.keys():
                if self._is_ours(place):
                    self._delete(place)
        either = {place: [*self._written(place), sha256] for place, sha256 in sums.items()}
        self.parts = {name: entry for name, entry in self.parts.items() if name not in outdated}
        for entry in self.parts.values():
            entry["files"] = {p: shas for p, shas in entry["files"].items() if p not in sums}
        self.parts[part] = {"key": None, "files": either}
        self._save()

    def finish(self, part: str, key: str, sums: dict[str, str]) -> None:
        self.parts[part] = {"key": key, "files": {place: [sums[place]] for place in sums}}
        self._save()

    def _delete(self, place: str) -> None:
        (self.results / place).unlink()
        for parent in Path(place).parents[:-1]:
            with contextlib.suppress(OSError):  # it holds other files
                (self.results / parent).rmdir()

    def _save(self) -> None:
        atomic.write_text(self.results / LIST, json.dumps(self.parts, indent=1, sort_keys=True))


def _say_where_earlier_vectors_are(made: Path, part: str, earlier: str | None, key: str) -> None:
    if part.startswith("vectors/") and earlier not in (None, key):
        name = part.removeprefix("vectors/")
        progress.say(f"The earlier vectors of {name} are kept in {made.with_name(str(earlier))}")
