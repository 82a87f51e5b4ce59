"""From a user's vectors, in any format, to a stored space."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.config.spaces import VectorFormat, VectorSettings
from derivbench.io import unpack
from derivbench.io.text import read_words
from derivbench.spaces.readers import arrays, binary, fasttext, spacy, text
from derivbench.spaces.readers.chunk import Chunk
from derivbench.spaces.space import Space
from derivbench.spaces.store import store


def store_file(
    path: Path, folder: Path, settings: VectorSettings, threads: int, name: str | None = None
) -> Space:
    return store(read(path, settings, threads), folder, settings, name or path.name, threads)


def read(path: Path, settings: VectorSettings, threads: int) -> Iterator[Chunk]:
    words = read_words(Path(settings.words)) if settings.words else None
    if path.is_dir() or settings.format == "spacy":
        yield from spacy.read(path, words)
        return
    if settings.format == "gensim":
        yield from arrays.read_gensim(path)
        return
    with unpack.opened(path, settings.member, limits.VECTOR_BYTES) as stream:
        match settings.format or _recognise(path, stream.peek()):
            case "numpy":
                yield from arrays.read_numpy(path, stream, words)
            case "parquet" if unpack.is_packed(path):
                with tempfile.TemporaryFile() as copy:  # Parquet is read from its end
                    shutil.copyfileobj(stream, copy)
                    yield from arrays.read_parquet(path, copy)
            case "parquet":
                yield from arrays.read_parquet(path, path)
            case "fasttext":
                yield from fasttext.read(path, stream, threads)
            case "binary":
                yield from binary.read(path, stream, threads)
            case _:
                yield from text.read(path, stream, threads)


def _recognise(path: Path, head: bytes) -> VectorFormat:
    if head.startswith(b"\x93NUMPY"):
        return "numpy"
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    if head.startswith(fasttext.MAGIC):
        return "fasttext"
    if re.match(rb"\x80[\x02-\x05]", head):
        raise InputError(
            f"{path} is a pickle, as gensim saves them, and loading one can run any code. "
            "If you trust it, set `format: gensim` (--format gensim)"
        )
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(f"{path} is in UTF-16; save vectors as UTF-8")
    if header := text.HEADER.match(head):
        fields = head[header.end() :].partition(b"\n")[0].split()
        is_text = sum(bool(text.NUMBER.fullmatch(field)) for field in fields) >= int(header[2])
        if not is_text and (".bin" in path.suffixes or re.search(rb"[\0-\x08\x0e-\x1f]", head)):
            return "binary"
    return "text"
