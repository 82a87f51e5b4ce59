"""Where a file comes from."""

import os
import re
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self
from urllib.parse import quote, unquote

from pydantic import BeforeValidator, ConfigDict, Discriminator, Field, Tag, model_validator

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

    @classmethod
    def expand(cls, given: dict[str, Any]) -> dict[str, Any]:
        if isinstance(given.get("url"), str):
            given["url"] = _with_escaped_password(given["url"])
        return given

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


def _with_shorthand(schema: dict[str, Any]) -> None:
    """What `Download.expand` accepts, so that an editor does not flag it."""
    schema["properties"] |= Source.model_json_schema()["properties"]
    schema["properties"] |= {"file": {"type": "string"}, "sha256": {"type": "string"}}
    del schema["required"]


class Download(Settings):
    """Files to fetch. One source may stand inline, and one file as `file` and `sha256`."""

    model_config = ConfigDict(json_schema_extra=_with_shorthand)

    sources: list[Source] = Field(min_length=1, description="Tried in order.")
    files: dict[str, str | None] = Field(
        {},
        description="Each name with its SHA-256 (or null), smallest first. By default the one in "
        "the address, or a source's only file, or its spaCy vectors.",
    )

    @classmethod
    def expand(cls, given: dict[str, Any]) -> dict[str, Any]:
        if inline := {key: given.pop(key) for key in Source.model_fields if key in given}:
            if "sources" in given:
                raise InputError(f"put `{next(iter(inline))}` into an entry of `sources`")
            given["sources"] = [inline]
        if isinstance(given.get("files"), list):
            given["files"] = dict.fromkeys(map(str, given["files"]))
        if not given.get("files"):
            name = given.pop("file", None) or _named_by(given.get("sources"))
            sha256 = given.pop("sha256", None)
            if sha256 and not name:
                raise InputError("set `file` to the name of the file that `sha256` is of")
            given["files"] = {str(name): sha256} if name else {}
        return given

    @model_validator(mode="after")
    def _sound_files(self) -> Self:
        for name, digest in self.files.items():
            if not name or name.startswith(".") or set(name) & set("/\\"):
                raise InputError(f"set `file` to a plain file name (not {name!r}); see `folder`")
            if digest is not None and not re.fullmatch("[0-9a-fA-F]{64}", digest):
                raise InputError(f"the SHA-256 of {name} must be 64 hexadecimal digits")
        return self


def _with_escaped_password(url: str) -> str:
    """People type it as it is, and a slash, a blank or a # in it would hide where it ends."""
    match = re.fullmatch(r"(\w+://[^/:\[]*:)(?!\d+[/?])(.*?)(@[^@/]*(?:/.*)?)", url)
    return f"{match[1]}{quote(match[2], safe='%')}{match[3]}" if match else url


def _named_by(sources: Any) -> str:
    """The file's name, if some source's address or path ends in one."""
    for source in sources if isinstance(sources, list) else []:
        if isinstance(source, dict) and source.get("url"):
            address = without_secrets(_with_escaped_password(str(source["url"]))).partition("#")[0]
            if name := unquote(address.partition("//")[2].partition("/")[2].rpartition("/")[2]):
                return name
        elif isinstance(source, dict) and source.get("path"):
            path = Path(os.path.expanduser(str(source["path"])))
            if path.is_file() or (path.suffix and not path.is_dir()):
                return path.name
    return ""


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
        is_address = re.match(r"\w+://", str(value))
        return {"url": value} if is_address else os.path.expanduser(value)
    if isinstance(value, dict) and list(value) == ["path"] and os.path.isdir(str(value["path"])):
        return value["path"]
    return value


Location = Annotated[
    Annotated[str, Tag("<path>")] | Annotated[Download, Tag("<download>")],
    Discriminator(lambda value: "<download>" if isinstance(value, dict | Download) else "<path>"),
    BeforeValidator(_from_shorthand),
]
"""A local path, an address, or a `Download`."""
