"""Errors that a user can cure, which every interface shows without a traceback."""

import errno
import re
from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, setting or argument is wrong. The message names the cause and the cure."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest valid ones."""
    names = list(dict.fromkeys(known))
    if not names:
        return InputError(f"unknown {kind} {name!r}; there are none")
    near = get_close_matches(name, names, n=3) or get_close_matches(name.lower(), names, n=3)
    if near:
        near.sort(key=lambda other: sorted(other) != sorted(name))  # swapped letters come first
        return InputError(f"unknown {kind} {name!r}; did you mean {' or '.join(map(repr, near))}?")
    more = ", …" if len(names) > 20 else ""
    return InputError(f"unknown {kind} {name!r}; choose from {', '.join(names[:20])}{more}")


def without_secrets(text: str) -> str:
    """Text with the passwords and query strings of its addresses cut, for logs and reports."""
    credentials = r"[^/\s:]*:(?!\d+/)\S*@|[^/\s]*@"  # a typed password may hold a slash
    return re.sub(rf"(\w+://)(?:{credentials})?([^?\s\"']*)(?:\?[^\s\"']*)?", r"\1\2", text)


def explained(error: InputError | OSError) -> str:
    """One line for an error that needs no traceback."""
    if not isinstance(error, OSError) or not error.strerror:
        return without_secrets(str(error))
    place = f"{error.filename}: " if error.filename else ""
    full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    return f"{place}{error.strerror}{'; free some space and run again' if full else ''}"
