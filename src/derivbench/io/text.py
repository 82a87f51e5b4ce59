"""From bytes to text, for the files that people type or save."""

import codecs
import io
import unicodedata
from pathlib import Path
from typing import NamedTuple

from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.io import progress, signatures, unpack

REPLACEMENT = "\ufffd"


class Decoded(NamedTuple):
    text: str
    encoding: str


def read_bytes(path: Path, member: str | None = None) -> bytes:
    with unpack.opened(path, member, limits.PAIR_BYTES) as stream:
        return read_all(stream)


def read_all(stream: io.BufferedReader) -> bytes:
    return b"".join(iter(lambda: stream.read(1 << 24), b""))


def is_wide(encoding: str) -> bool:
    """Whether even ASCII looks different in it, as in UTF-16."""
    return b"a 1\n".decode(encoding, "replace") != "a 1\n"


def encoding_of(data: bytes, named: str | None) -> str:
    """By its byte order mark; else UTF-8 if it is that; else as named, by default Windows-1252."""
    from bs4.dammit import UnicodeDammit

    named = named and codecs.lookup(named).name
    if named in ("utf-8", "utf-8-sig"):
        return "utf-8"
    # UTF-16 without its mark can pass for UTF-8 with many zeros.
    tried = [named] if named and b"\0" in data else ["utf-8", named or "cp1252"]
    found = UnicodeDammit(data, user_encodings=tried)
    # Past these the library would guess by statistics, which differs from machine to machine.
    if found.original_encoding in (*tried, found.detector.sniffed_encoding):
        return str(found.original_encoding or tried[-1])
    return tried[-1]


def decode(source: object, data: bytes, named: str | None = None) -> Decoded:
    """A whole file, in NFC and with plain newlines."""
    if kind := signatures.unreadable(data):
        raise InputError(f"{source}: is {kind}")
    encoding = encoding_of(data, named)
    text = data.decode(encoding, "replace").removeprefix("\ufeff")
    if "\0" in text:
        raise InputError(
            f"{source}: not text. If it is UTF-16 without its mark, set `encoding: utf-16-le`"
        )
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")
    if named and REPLACEMENT in text:
        _check_strays(source, text, named)
    return Decoded(text, encoding)


def _check_strays(source: object, text: str, named: str) -> None:
    """A stray byte costs its word. Where most accents are such bytes, the encoding is another."""
    strays = text.count(REPLACEMENT)
    accents = len(text) - len(text.encode("ascii", "ignore"))
    line = text.count("\n", 0, text.index(REPLACEMENT)) + 1
    state = f"{source}, line {line}: a byte that is not {named} ({strays:,} in the file)"
    if strays > max(accents / 2, 2):
        raise InputError(f"{state}; set `encoding` to the file's own, such as cp1252 or cp1250")
    progress.say(f"{state}; words with such a byte cannot be found")


def read_words(path: Path, encoding: str | None = None) -> list[str]:
    """One word per line."""
    return lines_of(path, decode(path, read_bytes(path), encoding).text)


def lines_of(source: object, text: str) -> list[str]:
    """Those that are not empty. Only a newline ends one, since words may hold U+0085."""
    stripped = (line.strip(" \t\x1a") for line in text.split("\n"))
    lines = [line for line in stripped if line]
    if not lines:
        raise InputError(f"{source}: lists no words")
    return lines
