"""Names that may carry a number, such as bestadd5 and ls15."""

import re
from collections.abc import Iterable

from derivbench.config.errors import unknown


def resolve(kind: str, name: str, templates: Iterable[str]) -> tuple[str, int | None]:
    """The template that a name fits, such as "bestadd<k>", and its k."""
    templates = list(templates)
    if name in templates and "<" not in name:
        return name, None
    numbered = re.fullmatch(r"(.*?)([1-9]\d{0,5})", name)
    if numbered and f"{numbered[1]}<k>" in templates:
        return f"{numbered[1]}<k>", int(numbered[2])
    number = numbered[2] if numbered else "5"
    raise unknown(kind, name, [template.replace("<k>", number) for template in templates])
