"""Streaming a corpus as blocks of text, with a sentence per line and spaces between tokens."""

import io
import re
import sys
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from derivbench.config import limits
from derivbench.config.corpora import CorpusFormat
from derivbench.config.errors import InputError
from derivbench.config.spaces import SpaceSpec
from derivbench.corpora import tags
from derivbench.io import unpack

BLOCK = 1 << 22
_PREFIXING = {"de", "nl", "af", "lb", "gsw", "hu"}  # English writes "give up", not "upgive"
_PARTICLE = {"compound:prt", "compound:preverb", "svp"}


def blocks(path: Path, spec: SpaceSpec) -> Iterator[str]:
    kind = spec.corpus_format or _by_name(f"{path.name}/{spec.member or ''}".lower())
    if spec.tokens in ("lemma", "lemma_POS") and kind in ("text", "leipzig"):
        raise InputError(
            f"{path}: `tokens: {spec.tokens}` needs `corpus_format` conllu or vertical"
        )
    member = spec.member or ("*-sentences.txt" if kind == "leipzig" else None)
    with unpack.opened(path, member, limits.CORPUS_BYTES) as stream:
        try:
            text = io.TextIOWrapper(stream, spec.encoding or "utf-8-sig")
            tagged = kind in ("conllu", "vertical")
            for block in (
                _tagged(path, text, kind, spec) if tagged else _running(path, text, kind, spec)
            ):
                yield _lower(block, spec) if spec.lowercase else block
        except (UnicodeError, LookupError) as error:
            raise InputError(
                f"{path} cannot be read as {spec.encoding or 'utf-8-sig'} ({error}); set `encoding`, e.g. latin-1"
            ) from None


def _by_name(name: str) -> CorpusFormat:
    if ".conll" in name:
        return "conllu"
    if re.search(r"\.(vert|vrt|vertical)\b", name):
        return "vertical"
    return "leipzig" if re.search(r"-sentences\.txt|_\d+[km]\.tar", name) else "text"


def _lower(block: str, spec: SpaceSpec) -> str:
    if spec.tagged or spec.tokens == "lemma_POS":
        return re.sub(r"\S+", lambda token: tags.lower(token[0], tagged=True), block)
    return block.lower()


def _running(path: Path, text: io.TextIOWrapper, kind: str, spec: SpaceSpec) -> Iterator[str]:
    carried = ""
    while block := carried + text.read(BLOCK) + (rest := text.readline(limits.LINE_BYTES)):
        carried = ""
        if len(rest) == limits.LINE_BYTES and not rest.endswith("\n"):  # as in text8: one line
            if " " not in rest:
                raise InputError(f"{path}: {len(rest):,} characters without a space; is it text?")
            block, _, carried = block.rpartition(" ")
        if kind == "leipzig":
            block = re.sub(r"(?m)^\d+\t", "", block)
        yield _spaced(unicodedata.normalize("NFC", block) + "\n", spec.tokenize).removesuffix(
            "\n" if block.endswith("\n") else ""
        )


@cache
def _kept(tokenize: bool) -> np.ndarray:
    """Which code points belong to tokens."""
    every = map(chr, range(sys.maxunicode + 1))
    if tokenize:
        kept = np.array([unicodedata.category(c)[0] in "LMN" for c in every])
    else:
        kept = ~np.fromiter(map(str.isspace, every), bool)
    kept[[ord("_"), ord("\n")]] = True
    return kept


def _spaced(block: str, tokenize: bool) -> str:
    """Turn all between tokens into spaces. Hyphens and apostrophes inside a word stay."""
    if not tokenize and block.isascii():
        return block
    points = np.frombuffer(block.encode("utf-32-le"), np.uint32)
    kept = _kept(tokenize)[points]
    if tokenize:
        letters, middle = kept & (points != ord("\n")), points[1:-1]
        joins = (
            (middle == ord("-")) | (middle == ord("'")) | (middle == ord("’")) | (middle == 0x200C)
        )
        kept[1:-1] |= joins & letters[:-2] & letters[2:]
    return np.where(kept, points, np.uint32(32)).tobytes().decode("utf-32-le")


def _tagged(path: Path, text: io.TextIOWrapper, kind: str, spec: SpaceSpec) -> Iterator[str]:
    convert = _conllu if kind == "conllu" else _vertical
    sentences = (convert(path, rows, spec) for rows in _sentences(path, text, kind))
    while batch := list(islice(sentences, 5000)):
        lines = (" ".join("_".join(token.split()) for token in tokens) + "\n" for tokens in batch)
        yield unicodedata.normalize("NFC", "".join(lines))


Rows = list[tuple[int, list[str]]]


def _sentences(path: Path, text: io.TextIOWrapper, kind: str) -> Iterator[Rows]:
    rows: Rows = []
    for number, line in enumerate(iter(lambda: text.readline(limits.LINE_BYTES), ""), 1):
        if len(line) == limits.LINE_BYTES:
            raise InputError(f"{path}, line {number}: over {limits.LINE_BYTES:,} characters long")
        line = line.strip(" \n")
        markup = (
            line[:1] == "#"
            if kind == "conllu"
            else line[:1] + line[-1:] == "<>" and "\t" not in line
        )
        if line.strip() and not markup:
            rows.append((number, line.split("\t")))
        ends = not line.strip() or re.match(r"</?(s|p|text|doc)\b", line) or len(rows) >= 10_000
        if ends and rows:
            yield rows
            rows = []
    if rows:
        yield rows


def _token(word: str, lemma: str, tag: str, spec: SpaceSpec) -> str:
    if spec.tokens == "word" or lemma in ("", "_", "<unknown>", "--"):
        lemma = word
    return f"{lemma}_{tag}" if spec.tokens == "lemma_POS" else lemma


def _vertical(path: Path, rows: Rows, spec: SpaceSpec) -> list[str]:
    needed = {"lemma": ["lemma"], "lemma_POS": ["lemma", "pos"]}.get(spec.tokens or "", [])
    tokens = []
    for number, fields in rows:
        named = dict(zip(spec.columns, fields, strict=False))
        if absent := [column for column in needed if column not in named]:
            raise InputError(f"{path}, line {number}: no {absent[0]} column; check `columns`")
        word = named.get("word", fields[0])
        tokens.append(_token(word, named.get("lemma", ""), named.get("pos", ""), spec))
    return tokens


def _conllu(path: Path, rows: Rows, spec: SpaceSpec) -> list[str]:
    for number, fields in rows:
        if len(fields) < 8:
            raise InputError(f"{path}, line {number}: CoNLL-U has 10 columns, not {len(fields)}")
    words = {fields[0]: fields for _, fields in rows if fields[0].isdigit()}
    tokens = {at: _token(f[1], f[2], f[3], spec) for at, f in words.items()}
    joining = spec.language in _PREFIXING if spec.join_particles is None else spec.join_particles
    for at, (_, form, _, _, tag, _, head, relation, *_) in words.items():
        if joining and (relation in _PARTICLE or tag == "PTKVZ") and head in tokens and head != at:
            particle, verb = form.lower(), tokens[head][:1].lower() + tokens[head][1:]
            # Some treebanks already give the verb the joined lemma.
            joined = verb.startswith(particle) and not words[head][1].lower().startswith(particle)
            tokens[head] = verb if joined else particle + verb
            del tokens[at]
    return list(tokens.values())
