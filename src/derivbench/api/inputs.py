"""From what a caller passes as vectors and pairs to local files and objects with safe names."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from derivbench.config.errors import InputError, unknown
from derivbench.config.locations import Location
from derivbench.config.settings import plain_name
from derivbench.config.spaces import VectorSettings
from derivbench.io import cache as downloads
from derivbench.results.run import TABLES


def local(given: Any) -> Any:
    if isinstance(given, str | os.PathLike):
        return downloads.fetch(TypeAdapter(Location).validate_python(os.fspath(given)))
    return given


def name_of(given: Any, otherwise: str) -> str:
    """A file's name without its endings, reduced to what is safe in a table."""
    if not isinstance(given, Path):
        return otherwise
    stem = re.sub(r"(\.[A-Za-z]\w{1,6})?(\.(gz|bz2|xz|zip))?$", "", given.name)
    letters = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w.-]+", "-", letters)[:80].strip("._-") or otherwise


def named_vectors(vectors: Any) -> dict[str, Any]:
    if isinstance(vectors, Mapping):
        named = {plain_name(str(name)): local(given) for name, given in vectors.items()}
    else:
        named = {}
        for given in map(local, vectors if isinstance(vectors, list | tuple) else [vectors]):
            name = name_of(given, "vectors")
            named[name if name not in named else f"{name}-{len(named) + 1}"] = given
    if not named:
        raise InputError("no vectors given")
    return named


def readings(settings: Mapping[str, Any], names: Iterable[str]) -> dict[str, VectorSettings]:
    shared = {key: value for key, value in settings.items() if key in VectorSettings.model_fields}
    for key in settings.keys() - shared.keys() - set(names):
        raise unknown("space setting", key, [*VectorSettings.model_fields, *names])
    own = {name: {} if name in shared else dict(settings.get(name, {})) for name in names}
    return {name: VectorSettings.parse(shared | own[name]) for name in names}


def protect(inputs: list[Any], out: Path, title: str, spaces: Iterable[str]) -> None:
    written = [
        *TABLES,
        *(f"folds/{title}/{space}.parquet" for space in spaces),
        "tables/tables.xlsx",
    ]
    for path in inputs:
        if isinstance(path, Path) and path.resolve() in [
            (out / name).resolve() for name in written
        ]:
            raise InputError(f"{path} would be overwritten by the results; choose another folder")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; the results need a folder")
