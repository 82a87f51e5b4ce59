"""Cells that list several right answers."""

import re

# Lehrer/in, Lehrer/-innen, Angestellte/r, amigo/a, acteur/trice, student/ka
_ENDINGS = re.compile(
    r"[^/]{3,}(/(-\w+|[aeinorsx]|[ae]s|e[nr]|[iI]nn?|[iI]nnen|ka|[lnst]e|t?rice|euse|ère|essa))+"
)


def has_ending(cell: str) -> bool:
    """Whether its slash joins a word and a second gender's ending, rather than two words."""
    return bool(_ENDINGS.fullmatch(cell))


def split(cell: str, separator: str | None) -> list[str]:
    if separator is None:
        separator = "" if has_ending(cell) else "/"
    if not separator:
        return [cell]
    parts = [part.strip() for part in cell.split(separator)]
    return [part for part in parts if part] or [cell]
