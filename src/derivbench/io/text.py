"""Small text files that people type or save: pair lists and word lists."""

import unicodedata
from pathlib import Path

from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.io import unpack


def read_bytes(path: Path, member: str | None = None) -> bytes:
    with unpack.opened(path, member, limits.PAIR_BYTES) as stream:
        return b"".join(iter(lambda: stream.read(1 << 24), b""))


def decode(data: bytes) -> str:
    """UTF-16 or UTF-8 by its mark, else UTF-8, else Windows-1252; in NFC, with plain newlines."""
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")


def read_words(path: Path) -> list[str]:
    """One word per line. Only a newline ends a word, since words may hold U+0085."""
    lines = (line.strip(" \t") for line in decode(read_bytes(path)).split("\n"))
    words = [line for line in lines if line]
    if not words:
        raise InputError(f"{path}: lists no words")
    return words
