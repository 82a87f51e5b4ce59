"""The running text of TEI and other XML documents, a paragraph per line."""

import html.entities
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from derivbench.config import limits
from derivbench.config.errors import InputError


def _names(names: str) -> frozenset[str]:
    return frozenset(names.lower().split())


SKIPPED = _names(
    """teiHeader header meta metadata standOff facsimile titlePage castList note footnote speaker
    fw figDesc desc formula del rdg index script style siteinfo"""
)
_SKIPPED_DIVISIONS = _names("notes titlepage contents imprint")
_SUPERSEDED = _names("sic orig abbr")  # inside <choice>, beside the corrected reading
_BLOCKS = _names("p ab head div sp lg item list row cell table s u li td tr h1 h2 h3 h4 h5 h6")
_ASIDES = _names("stage figure")  # interrupt a sentence, which goes on after them
_WORDS = _names("l w pc tok token t word gap space")  # need no white space around them
_BREAKS = _names("lb br pb cb")
_INLINE = _names(
    """hi emph foreign title name persName placeName orgName rs ref q said quote seg c g choice corr
    reg expan add supplied unclear app lem date num term label milestone anchor span a b i u em
    strong sup sub"""
)

_LINE_END, _INSIDE_WORD = "\x01", "\x02"  # XML cannot hold these characters
_UNBROKEN = re.compile(r"[-¬]?\s*\x02[\s\x01\x02]*|[¬\xad]\s*\x01[\s\x01]*")
_HYPHENATED = re.compile(r"(?<=\w)-\s*\x01[\s\x01]*(?=(\w+))")
_AFTER_SUSPENDED_HYPHEN = _names("und oder u and or en of och eller")


def paragraphs(name: str, pieces: Iterable[bytes | str], skipped: Iterable[str]) -> Iterator[str]:
    """Blocks of lines. Entities from outside the document are never loaded."""
    reader = _Reader(SKIPPED | _names(" ".join(skipped)))
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.CharacterDataHandler = reader.text
    parser.SkippedEntityHandler = reader.entity
    try:
        for piece in _with_one_root(pieces):
            parser.Parse(piece)
            yield reader.finished_lines()
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise InputError(
            f"{name}, line {error.lineno}: not well-formed XML ({expat.ErrorString(error.code)}); "
            "mend it, or set `encoding` or `corpus_format` if they are the cause"
        ) from None
    except InputError:
        raise
    except (ValueError, LookupError) as error:  # expat knows few encodings by itself
        raise InputError(
            f"{name}: the XML's encoding is unknown ({error}); set `encoding`"
        ) from None
    yield reader.finished_lines()


def _with_one_root(pieces: Iterable[bytes | str]) -> Iterator[bytes | str]:
    """Corpora often string documents together. Without a prologue, one element can hold them."""
    wrapped = False
    for number, piece in enumerate(pieces):
        if number == 0:
            start = piece[:1000] if isinstance(piece, str) else piece[:1000].decode("latin-1")
            wrapped = re.match(r"\s*<[A-Za-z_]", start) is not None
            if wrapped:  # the document type lets HTML's entities pass
                yield '<!DOCTYPE corpus SYSTEM "corpus"><corpus>'
        yield piece
    if wrapped:
        yield "</corpus>"


@dataclass(slots=True)
class _Element:
    tag: str
    is_block: bool = False
    has_text: bool = False
    interrupted: list[str] = field(default_factory=list)


class _Reader:
    def __init__(self, skipped: frozenset[str]) -> None:
        self._skipped = skipped
        self._skipped_depth = 0
        self._open = [_Element("")]
        self._paragraph: list[str] = []
        self._lines: list[str] = []

    def start(self, name: str, attributes: dict[str, str]) -> None:
        tag, parent = name.rpartition(":")[2].lower(), self._open[-1]
        if self._skipped_depth or self._holds_no_text(tag, attributes, parent.tag):
            self._skipped_depth += 1
            return
        element = _Element(tag)
        self._open.append(element)
        if tag in _ASIDES:
            element.interrupted, self._paragraph = self._paragraph, []
        elif tag in _BREAKS:
            self._paragraph.append(_INSIDE_WORD if attributes.get("break") == "no" else _LINE_END)
        elif tag in _WORDS:
            self._paragraph.append(" ")
        elif tag in _BLOCKS or not (tag in _INLINE or parent.has_text):
            # An element that we do not know is a paragraph, unless it stands amid text.
            element.is_block = True
            self._end_paragraph()

    def end(self, name: str) -> None:
        if self._skipped_depth:
            self._skipped_depth -= 1
            return
        element = self._open.pop()
        if element.tag in _ASIDES:
            self._end_paragraph()
            self._paragraph = [*element.interrupted, " "]
        elif element.tag in _WORDS:
            self._paragraph.append(" ")
        elif element.is_block or len(self._open) == 1:
            self._end_paragraph()

    def text(self, text: str) -> None:
        if not self._skipped_depth:
            self._paragraph.append(text)
            if not text.isspace():
                self._open[-1].has_text = True

    def entity(self, name: str, is_parameter: bool) -> None:
        """One that is declared in a file which we do not load. Those files mostly follow HTML."""
        self.text(html.entities.html5.get(f"{name};", " "))

    def finished_lines(self) -> str:
        if sum(map(len, self._paragraph)) > limits.LINE_BYTES:  # memory stays bounded
            whole, _, rest = "".join(self._paragraph).rpartition(" ")
            self._paragraph = [whole]
            self._end_paragraph()
            self._paragraph = [rest]
        lines, self._lines = self._lines, []
        return "".join(lines)

    def _holds_no_text(self, tag: str, attributes: dict[str, str], parent: str) -> bool:
        if tag == "div" and attributes.get("type", "").lower() in _SKIPPED_DIVISIONS:
            return True
        superseded = parent == "choice" and tag in _SUPERSEDED
        return tag in self._skipped or superseded or (parent, tag) == ("html", "head")

    def _end_paragraph(self) -> None:
        text, self._paragraph = "".join(self._paragraph), []
        if _LINE_END in text or _INSIDE_WORD in text:
            text = _HYPHENATED.sub(_rejoined, _UNBROKEN.sub("", text)).replace(_LINE_END, " ")
        if line := " ".join(text.split()):
            self._lines.append(line + "\n")


def _rejoined(hyphen: re.Match[str]) -> str:
    """What stands for a hyphen at the end of a printed line."""
    following = hyphen[1]
    if following in _AFTER_SUSPENDED_HYPHEN:
        return "- "
    return "" if following[0].islower() else "-"
