"""From what a caller passes as vectors, pairs and methods to entries of a configuration."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

import pandas as pd

from derivbench.config import project
from derivbench.config.errors import InputError, unknown
from derivbench.config.locations import is_url
from derivbench.config.project import ANY_LANGUAGE
from derivbench.config.settings import plain_name
from derivbench.config.spaces import VectorSettings
from derivbench.methods.registry import method_of
from derivbench.pipeline.inputs import InMemory

Entry = dict[str, Any]


class Given:
    """Collects the objects and functions that a configuration has no place for."""

    def __init__(self) -> None:
        self.objects: dict[str, InMemory] = {}
        self.functions: list[Callable] = []
        self.lenders: dict[str, Entry] = {}
        """The project's other spaces, which a named one may take its vocabulary from."""
        self.results_of_project = "results"

    @cached_property
    def _project(self) -> project.Config:
        return project.from_files([])

    def spaces(self, vectors: Any, settings: Mapping[str, Any]) -> dict[str, Entry]:
        named = _named(vectors)
        shared = {key: settings[key] for key in settings if key in VectorSettings.model_fields}
        for key in settings.keys() - shared.keys() - named.keys():
            raise unknown("space setting", key, [*VectorSettings.model_fields, *named])
        entries = {}
        for name, given in named.items():
            alone = {} if name in shared else dict(settings.get(name, {}))
            entries[name] = project.merged(self._space(name, given), shared | alone)
        return entries

    def _space(self, name: str, given: Any) -> Entry:
        if self._is_name(given, "spaces"):
            self.lenders = {n: _entry(spec) for n, spec in self._project.spaces.items()}
            self.results_of_project = self._project.paths.results
            return self.lenders[given]
        if not _is_location(given):
            given = self._stand_in(InMemory(given, name, _checksum(given)))
        return {"language": ANY_LANGUAGE, "vectors": os.fspath(given)}

    def dataset(self, pairs: Any, settings: Mapping[str, Any]) -> dict[str, Entry]:
        name = _name_of(pairs, "pairs")
        if self._is_name(pairs, "datasets"):
            return {pairs: project.merged(_entry(self._project.datasets[pairs]), settings)}
        if isinstance(pairs, pd.DataFrame):
            pairs = self._stand_in(InMemory(pairs, name))
        elif not _is_location(pairs):
            raise InputError(f"pairs must be a path or a data frame, not {type(pairs).__name__}")
        return {name: {"language": ANY_LANGUAGE, "pairs": os.fspath(pairs), **settings}}

    def predictions(self, predicted: Mapping[str, Any]) -> dict[str, str]:
        return {
            name: os.fspath(given) if _is_location(given) else self._stand_in(InMemory(given, name))
            for name, given in predicted.items()
        }

    def names(self, given: str | Sequence[str | Callable], kind: str) -> list[str]:
        """The methods or scalings to run. A function that would not be run is a mistake."""
        listed = given.split(",") if isinstance(given, str) else list(given)
        names = []
        for one in listed:
            if isinstance(one, str):
                names.append(one.strip())
            else:
                self.functions.append(one)
                names += _names_of_function(one, kind, listed)
        return names

    def _is_name(self, given: Any, kind: str) -> bool:
        """A file or folder of the same name comes first, unless it holds results."""
        if not isinstance(given, str) or not re.fullmatch(r"[\w.-]+", given):
            return False
        if os.path.exists(given) and not os.path.exists(os.path.join(given, "run.json")):
            return False
        known = getattr(self._project, kind)
        if given not in known and "." not in given:
            raise InputError(f"{given}: no such file, and {unknown(kind[:-1], given, known)}")
        return given in known

    def _stand_in(self, given: InMemory) -> str:
        path = f"<object {len(self.objects) + 1}>"
        self.objects[path] = given
        return path


def _names_of_function(function: Any, kind: str, listed: list[Any]) -> list[str]:
    marked = method_of(function) if kind == "method" else vars(function).get("derivbench_scaling")
    if marked is None:
        raise InputError(f"{function!r} is not a scaling's name, or marked with @scaling")
    if not marked.name.endswith("<k>"):
        return [marked.name]
    stem = marked.name.removesuffix("<k>")
    if any(
        isinstance(name, str) and re.fullmatch(rf"{re.escape(stem)}\d*", name) for name in listed
    ):
        return []
    if vars(function).get("derivbench_k") is not None:
        return [stem]
    raise InputError(
        f"the {kind} {marked.name} would not be run; also give its name with a number, "
        f"such as '{stem}5'"
    )


def _entry(spec: Any) -> Entry:
    return dict(spec.model_dump(exclude_defaults=True))


def _is_location(given: Any) -> bool:
    return isinstance(given, str | os.PathLike)


def _named(vectors: Any) -> dict[str, Any]:
    if isinstance(vectors, Mapping):
        named = {plain_name(str(name)): given for name, given in vectors.items()}
    else:
        named = {}
        for given in vectors if isinstance(vectors, list | tuple) else [vectors]:
            name = _name_of(given, "vectors")
            named[name if name not in named else f"{name}-{len(named) + 1}"] = given
    if not named:
        raise InputError("no vectors given")
    return named


def _name_of(given: Any, otherwise: str) -> str:
    """A file's name without its endings, reduced to what is safe in a table."""
    if not _is_location(given):
        return otherwise
    path = os.fspath(given)
    name = PurePosixPath(unquote(urlsplit(path).path) if is_url(path) else path).name
    stem = re.sub(r"(\.[A-Za-z]\w{1,6})?(\.(gz|bz2|xz|zip))?$", "", name)
    letters = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w.-]+", "-", letters)[:80].strip("._-") or otherwise


def _checksum(vectors: Any) -> str:
    from derivbench.spaces.readers import arrays

    digest = hashlib.sha256()
    for chunk in arrays.from_object(vectors):
        digest.update(repr((list(chunk.words), chunk.rows, chunk.vectors.dtype)).encode())
        digest.update(chunk.vectors.tobytes())
    return digest.hexdigest()
