"""Where a file comes from."""

import os
import re
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self
from urllib.parse import unquote, urlsplit

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from derivbench.config.errors import InputError, without_secrets
from derivbench.config.settings import Settings

_KINDS = ("path", "url", "huggingface", "conda")


class Source(Settings):
    """One place that has the files. Give one of `path`, `url`, `huggingface` and `conda`."""

    path: str | None = Field(None, description="A local file, or a folder that holds the files.")
    url: str | None = Field(None, description="The file, or its folder with a final slash.")
    huggingface: str | None = Field(None, description="A repository, as owner/name.")
    conda: str | None = Field(None, description="A conda-forge package.")
    version: str | None = Field(None, description="The revision or the package's version.")
    folder: str = Field("", description="The folder inside the repository or package.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _KINDS) != 1:
            raise InputError(f"a source needs exactly one of {', '.join(_KINDS)}")
        if self.url and not is_url(self.url):
            raise InputError(f"{without_secrets(self.url)} is not an http or https address")
        if self.folder.startswith("/") or ".." in PurePosixPath(self.folder).parts:
            raise InputError(f"folder {self.folder!r} leads outside its source")
        return self

    def __str__(self) -> str:
        kind = next(kind for kind in _KINDS if getattr(self, kind) is not None)
        return f"{kind} {without_secrets(getattr(self, kind))}"


class Download(Settings):
    """Files to fetch. One source may stand inline, and one file as `file` and `sha256`."""

    sources: list[Source] = Field(min_length=1, description="Tried in order.")
    files: dict[str, str | None] = Field(
        min_length=1, description="Each name with its SHA-256 (or null), smallest first."
    )

    @classmethod
    def expand(cls, given: dict[str, Any]) -> dict[str, Any]:
        if inline := {key: given.pop(key) for key in Source.model_fields if key in given}:
            given["sources"] = [inline]
        if "files" not in given:
            sources = [s for s in given.get("sources") or [] if isinstance(s, dict)]
            places = [urlsplit(str(s.get("url") or s.get("path") or "")).path for s in sources]
            named = next((unquote(place.rpartition("/")[2]) for place in places if place), "")
            given["files"] = {given.pop("file", named): given.pop("sha256", None)}
        return given

    @model_validator(mode="after")
    def _sound_files(self) -> Self:
        for name, digest in self.files.items():
            if not name or name.startswith(".") or set(name) & set("/\\"):
                raise InputError(f"set `file` to a plain file name (not {name!r}); see `folder`")
            if digest is not None and not re.fullmatch("[0-9a-fA-F]{64}", digest):
                raise InputError(f"the SHA-256 of {name} must be 64 hexadecimal digits")
        return self


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def presentable(value: Any) -> Any:
    """Settings fit to be passed around: no credentials, and no folders above a file."""
    if isinstance(value, dict):
        return {k: presentable(v) for k, v in value.items() if k not in ("cite", "note", "obtain")}
    if isinstance(value, list):
        return [presentable(item) for item in value]
    if isinstance(value, str):
        return f"…/{Path(value).name}" if os.path.isabs(value) else without_secrets(value)
    return value


def _from_shorthand(value: Any) -> Any:
    if isinstance(value, str | Path):
        return {"url": value} if is_url(str(value)) else os.path.expanduser(value)
    return value


Location = Annotated[
    Annotated[str, Tag("<path>")] | Annotated[Download, Tag("<download>")],
    Discriminator(lambda value: "<download>" if isinstance(value, dict | Download) else "<path>"),
    BeforeValidator(_from_shorthand),
]
"""A local path, an address, or a `Download`."""
