"""Recognising a document's format, and decoding it."""

import codecs
import io
import re
from collections.abc import Iterator

from derivbench.config import limits
from derivbench.config.corpora import CorpusFormat
from derivbench.config.errors import InputError
from derivbench.corpora.parts import Document

BLOCK = 1 << 20  # bytes read at a time
TAGGED = ("conllu", "conll09", "vertical")

_BY_NAME: dict[str, CorpusFormat] = {
    r"\.conll[-_]?(20)?09\b": "conll09",
    r"\.(conll|cupt)": "conllu",
    r"\.(vert|vrt|vertical)\b": "vertical",
    r"-sentences\.txt": "leipzig",
    r"\.(xml|tei|x?html?)\b": "xml",
}


def by_name(path: str) -> CorpusFormat | None:
    name = path.rpartition("/")[2].lower()
    return next((kind for pattern, kind in _BY_NAME.items() if re.search(pattern, name)), None)


def recognise(document: Document) -> CorpusFormat:
    named = by_name(document.name)
    if named and named != "xml":  # vertical text is often called XML
        return named
    head = document.stream.peek(1 << 16)[: 1 << 16]
    # Enough to see tabs, digits and brackets in whichever encoding.
    text = head.lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"").decode("latin-1").lstrip()
    lines = [line.rstrip("\r") for line in text.split("\n")]
    rows = [line for line in lines[:-1] or lines if line.strip() and line[0] not in "<#"]
    if rows and all(re.match(r"[\d_.-]+(\t[^\t]*){7}", row) for row in rows[:20]):
        return "conllu"
    if len(rows) > 1 and all(re.fullmatch(r"\d+\t[^\t]+", row) for row in rows[:200]):
        return "leipzig"
    if len(rows) > 2 and all(re.match(r"[^\t ]+\t[^\t ]+\t[^\t]+", row) for row in rows[:20]):
        return "vertical"
    # A text may well begin with a token such as <s> or <unk>.
    has_markup = re.match(r"<[?!]|<(?!s>)([A-Za-z][\w:.-]*)[\s>](?s:.*)</[A-Za-z]", text)
    return "xml" if named or has_markup or text.startswith("<TEI") else "text"


def pieces(document: Document) -> Iterator[bytes]:
    return iter(lambda: document.stream.read(BLOCK), b"")


def decoded(document: Document, encoding: str | None) -> Iterator[str]:
    """The text in pieces, with plain line breaks."""
    try:
        io.TextIOWrapper(io.BytesIO(), encoding or "utf-8")  # refuses what is no text encoding
        codec = codecs.lookup(encoding or "utf-8").name
        characters = codecs.getincrementaldecoder("utf-8-sig" if codec == "utf-8" else codec)()
    except LookupError:
        raise InputError(f"`encoding`: {encoding!r} is unknown; try latin-1 or cp1250") from None
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    line = 1
    try:
        for piece in pieces(document):
            text = decoder.decode(piece)
            if "\0" in text:
                raise InputError(
                    f"{document.name} holds zero bytes, so it is no text. Leave it out, or if it "
                    "is in UTF-16, set `encoding: utf-16`"
                )
            line += text.count("\n")
            yield text
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].count(b"\n")
        raise InputError(
            f"{document.name}, line {line}: cannot be read as {encoding or 'UTF-8'}; "
            "set `encoding`, e.g. latin-1"
        ) from None


def whole_lines(document: Document, encoding: str | None, may_cut: bool) -> Iterator[str]:
    """Blocks that end with a line break. With `may_cut`, an endless line is cut between words."""
    carried = ""
    for text in decoded(document, encoding):
        block, found, carried = (carried + text).rpartition("\n")
        if found:
            yield block + "\n"
        if len(carried) > limits.LINE_BYTES:
            block, _, carried = carried.rpartition(" ")
            if not may_cut or len(carried) > limits.LINE_BYTES:
                raise InputError(
                    f"{document.name}: over {limits.LINE_BYTES:,} characters without a "
                    f"{'space' if may_cut else 'line break'}; check `corpus_format`"
                )
            yield block + "\n"
    if carried:
        yield carried + "\n"
