"""Corpora with a token per line: the CoNLL formats, and vertical text."""

import html
import re
from collections.abc import Iterable, Iterator

from derivbench.config.errors import InputError
from derivbench.corpora.sentences import Token

LONGEST = 10_000  # tokens in a sentence; a longer one is cut

Row = tuple[int, list[str]]  # a line's number and its fields

_CONLL_U = ("id", "word", "lemma", "pos", "fine_pos", "features", "head", "relation")
_NAMES = {"form": "word", "upos": "pos", "xpos": "fine_pos", "deprel": "relation", "tag": "pos"}
_NUMBER = re.compile(r"(?:\d+_)?(\d+)")  # Mate puts the sentence's number in front
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
_BOUNDARY = re.compile(r"</?(s|sentence|p|paragraph|text|doc)\b")
_FINAL_TAGS = ("$.", "SENT")


def conll(name: str, lines: Iterable[str], is_2009: bool) -> Iterator[list[Token]]:
    """CoNLL-U (also Plus), CoNLL-X and CoNLL-2009, told apart by their columns."""
    columns: tuple[str, ...] | None = None
    sentence: list[Token] = []
    for number, line in enumerate(lines, 1):
        if line.startswith("#"):
            if declared := re.match(r"#\s*global\.columns\s*=(.*)", line):
                columns = _canonical(declared[1].split())
            continue
        token = _conll_token(f"{name}, line {number}", line, columns, is_2009) if line else None
        starts_anew = not line.strip() or (token is not None and token.id == "1")
        if sentence and (starts_anew or len(sentence) == LONGEST):
            yield sentence
            sentence = []
        if token:
            sentence.append(token)
    if sentence:
        yield sentence


def _conll_token(
    place: str, line: str, columns: tuple[str, ...] | None, is_2009: bool
) -> Token | None:
    fields = line.split("\t") if "\t" in line else line.split()
    if not any(fields) or line.isspace():
        return None
    # Where the other formats have the head, CoNLL-2009 has the features.
    is_2009 = is_2009 or (columns is None and len(fields) >= 12 and not fields[6].isdecimal())
    needed = 12 if is_2009 else len(columns or _CONLL_U)
    if len(fields) < needed:
        raise InputError(
            f"{place}: {len(fields)} columns, where this CoNLL format has at least {needed}. "
            "For other layouts, set `corpus_format: vertical` and `columns`"
        )
    if is_2009:
        # Each annotation has a gold column and a predicted one, and either may be blank.
        lemma, pos, _, head, relation = (
            fields[at + 1] if fields[at] in ("_", "-1") else fields[at] for at in range(2, 12, 2)
        )
        named = {"id": fields[0], "word": fields[1], "lemma": lemma, "pos": pos}
        named |= {"head": head, "relation": relation}
    else:
        named = dict(zip(columns or _CONLL_U, fields, strict=False))
    if "id" in named:
        if _RANGE_OR_EMPTY_NODE.fullmatch(named["id"]):
            return None
        if not (number := _NUMBER.fullmatch(named["id"])):
            raise InputError(
                f"{place}: expected a token's number, not {named['id']!r:.40}; "
                "check `corpus_format`"
            )
        named["id"] = number[1]
    return _token(named)


def vertical(
    name: str, lines: Iterable[str], columns: list[str], needed: list[str]
) -> Iterator[list[Token]]:
    """As TreeTagger, the Corpus Workbench and Sketch Engine write it."""
    names = _canonical(columns)
    sentence: list[Token] = []
    for number, line in enumerate(lines, 1):
        line = line.strip(" ")
        is_markup = line.startswith("<") and line.endswith(">") and "\t" not in line
        ends = not line.strip() or (is_markup and _BOUNDARY.match(line))
        if not ends and not is_markup:
            fields = (_unescaped(line) if "&" in line else line).split("\t")
            named = dict(zip(names, fields, strict=False))
            named.setdefault("word", fields[0])
            if "lempos" in named:  # Haus-n
                named["lemma"] = named["lempos"].rpartition("-")[0]
            if absent := [column for column in needed if column not in named]:
                raise InputError(f"{name}, line {number}: no {absent[0]} column; check `columns`")
            sentence.append(_token(named))
        if sentence and (ends or len(sentence) >= LONGEST or _is_late_stop(sentence)):
            yield sentence
            sentence = []
    if sentence:
        yield sentence


def _is_late_stop(sentence: list[Token]) -> bool:
    """TreeTagger marks no sentences. A long run is cut at a full stop, to part no verb from
    its particle."""
    return len(sentence) > LONGEST // 2 and sentence[-1].pos in _FINAL_TAGS


def _unescaped(line: str) -> str:
    return re.sub("&(amp|lt|gt|quot|apos);", lambda entity: html.unescape(entity[0]), line)


def _canonical(columns: Iterable[str]) -> tuple[str, ...]:
    return tuple(_NAMES.get(column.lower(), column.lower()) for column in columns)


def _token(named: dict[str, str]) -> Token:
    return Token(*[named.get(field, "") for field in Token._fields])
