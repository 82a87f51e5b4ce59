"""Vectors as text: word2vec's, fastText's .vec, GloVe's, tables, and bare matrices."""

import codecs
import io
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from derivbench.compute import cpus
from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.io.text import is_wide
from derivbench.spaces.readers import layouts, plain_lines
from derivbench.spaces.readers.chunk import BYTES, Chunk, check_count
from derivbench.spaces.readers.contract import VectorFile, reader

SAMPLE_LINES = 30


@reader("text", settings=("words", "encoding"))
def read(file: VectorFile) -> Iterator[Chunk]:
    path, stream = file.path, _ascii_compatible(file)
    sample = list(islice(iter(partial(stream.readline, limits.LINE_BYTES), b""), SAMPLE_LINES))
    if sample:
        sample[0] = sample[0].removeprefix(codecs.BOM_UTF8)
    listed = file.word_list()
    layout = layouts.of(path, sample, has_word_list=listed is not None)
    limits.check_shape(path, layout.claimed or 0, layout.dimensions)
    line = layout.skipped + 1
    found = 0
    ending = b"\n"

    def blocks(start: bytes) -> Iterator[bytes]:
        """Of whole lines."""
        nonlocal ending
        while block := b"".join(
            [start, stream.read(BYTES), stream.readline(limits.LINE_BYTES + 1)]
        ):
            start, ending = b"", block[-1:]
            yield block

    body = blocks(b"".join(sample[layout.skipped :]))
    for parsed in cpus.in_order(partial(_parse, layout), body, min(file.threads, 8)):
        line += parsed.lines
        if parsed.problem:
            raise InputError(f"{path}, line {line}: {parsed.problem}")
        first, found = found, found + len(parsed.vectors)
        if layout.claimed is not None and found > layout.claimed:
            check_count(path, layout.claimed, found, f"line {layout.claimed + 3}")
        if listed is None:
            yield Chunk(file.decode(parsed.words).split("\n")[:-1], parsed.vectors)
        elif found <= len(listed):
            yield Chunk(listed[first:found], parsed.vectors)
    if layout.claimed is not None:
        # One row short is forgiven only if the last line is whole.
        check_count(path, layout.claimed, found, f"line {line - 1}")
        if found < layout.claimed and ending != b"\n":
            raise InputError(f"{path}, line {line - 1}: the file is cut off, so get it again")
    if listed is not None and found != len(listed):
        raise InputError(f"{path}: {found:,} vectors, but {len(listed):,} words in `words`")


def _parse(layout: layouts.Layout, block: bytes) -> plain_lines.Parsed:
    if layout.table is None:
        return plain_lines.parse(block, layout.dimensions, layout.decimals)
    words, plain, problem = layout.table.as_plain_lines(block)
    parsed = plain_lines.parse(plain, layout.dimensions, layout.decimals)
    return parsed._replace(words=words, problem=parsed.problem or problem)


def _ascii_compatible(file: VectorFile) -> io.BufferedReader:
    """The content; turned into UTF-8 with newlines if it is UTF-16, or its lines end in CR."""
    stream, encoding = file.stream, file.settings.encoding
    head = stream.peek()
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and encoding != "utf-32":
        encoding = "utf-16"
    if encoding and is_wide(encoding) and b"\0" in head:
        return io.BufferedReader(_Recoded(stream, encoding, "utf-8"))
    if b"\n" not in head.rstrip() and b"\r" in head.rstrip():
        return io.BufferedReader(_Recoded(stream, "latin-1", "latin-1"))
    return stream


class _Recoded(io.RawIOBase):
    def __init__(self, stream: io.BufferedReader, source: str, target: str) -> None:
        self._text = io.TextIOWrapper(stream, source, errors="replace")
        self._target = target
        self._waiting = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._waiting or self._text.read(len(buffer)).encode(self._target)
        except UnicodeError as error:  # UTF-16 was named, but the file lacks its mark
            raise EOFError(error) from None
        count = min(len(data), len(buffer))
        buffer[:count] = data[:count]
        self._waiting = data[count:]
        return count
