"""The base of all configuration models, and one-line messages for their errors."""

import os
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)

from derivbench.config.errors import InputError, unknown, without_secrets


def plain_name(name: str) -> str:
    plain = name.isascii() and all(c.isalnum() or c in "._-" for c in name)
    if not (plain and name[:1].isalnum() and len(name) <= 100):
        raise InputError(
            f"{name!r} cannot be a name: use ASCII letters, digits, '.', '_' and '-', "
            "starting with a letter or digit"
        )
    return name


Name = Annotated[str, AfterValidator(plain_name)]
"""Names become file names and TSV cells."""

LocalPath = Annotated[
    str, BeforeValidator(lambda p: os.path.expanduser(p) if isinstance(p, str | os.PathLike) else p)
]

# YAML 1.1 reads the code for Norwegian as false.
Language = Annotated[Name, BeforeValidator(lambda code: "no" if code is False else code)]


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name).decode(name, "replace")
    except (LookupError, ValueError):
        raise unknown(
            "encoding", name, ["utf-8", "utf-16", "cp1252", "cp1250", "latin-1"]
        ) from None
    return name


Encoding = Annotated[str, AfterValidator(_text_encoding)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            given = cls.expand(dict(given))
            for key in given:
                if key not in cls.model_fields:
                    raise unknown("key", str(key), cls.model_fields)
        return given

    @classmethod
    def expand(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Rewrite shorthand into the model's own keys."""
        return given

    @classmethod
    def parse(cls, given: Any) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as failure:
            error = failure.errors()[0]
        place = ".".join(str(part) for part in error["loc"] if not str(part).startswith(("<", "[")))
        context = error.get("ctx", {})
        if error["type"] == "literal_error":
            choices = context["expected"].replace("'", "").replace(" or ", ", ").split(", ")
            reason = str(unknown("value", str(error["input"]), choices))
        elif error["type"] in ("missing", "value_error"):
            reason = str(context.get("error", "this key is required"))
        else:
            shown = without_secrets(repr(error["input"]))[:80]
            reason = f"{error['msg'].split(' or instance of')[0]}, not {shown}"
        raise InputError(f"{place}: {reason}" if place else reason)

    def refuse(self, keys: Iterable[str], source: object, kind: str) -> None:
        """A setting that would be ignored is a mistake, perhaps about which file this is."""
        for key in self.only(*keys):
            raise InputError(f"{source}: the setting `{key}` cannot apply to {kind}; remove it")

    def only(self, *keys: str) -> dict[str, Any]:
        """These settings as JSON data, for a job that should rerun only when they change."""
        return self.model_dump(mode="json", include=set(keys), exclude_defaults=True)
