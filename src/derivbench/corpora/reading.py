"""Streaming a corpus as blocks of text, with a sentence per line and spaces between tokens."""

import re
from collections.abc import Iterable, Iterator

import mmh3

from derivbench.config.corpora import CorpusFormat
from derivbench.config.errors import InputError
from derivbench.config.spaces import SpaceSpec
from derivbench.corpora import (
    formats,
    languages,
    markup,
    parts,
    sentences,
    tagged,
    tags,
    tokenizing,
)
from derivbench.corpora.parts import Document, Parts
from derivbench.io import case

BLOCK = 1 << 22  # characters in a block, about


def blocks(corpus: Parts, spec: SpaceSpec) -> Iterator[str]:
    """The tokens of a corpus as it is, without a lemmatizer."""
    texts = _gathered(_tokens(corpus, spec))
    if spec.deduplicate:
        texts = _without_repeats(texts)
    return (lowered(block, spec) for block in texts)


def running_text(corpus: Parts, spec: SpaceSpec) -> Iterator[str]:
    """The words and punctuation of a corpus, for a lemmatizer."""
    texts = map(tokenizing.normalized, _gathered(_words(corpus, spec)))
    return _without_repeats(texts) if spec.deduplicate else texts


def lowered(block: str, spec: SpaceSpec) -> str:
    if not spec.lowercase:
        return block
    if spec.tagged or spec.tokens == "lemma_POS":
        return re.sub(r"\S+", lambda token: tags.lower(token[0], True, spec.language), block)
    return case.lower(block, spec.language)


def _documents(corpus: Parts, spec: SpaceSpec) -> Iterator[tuple[Document, CorpusFormat]]:
    kinds = set()
    for document in parts.documents(corpus, spec.member):
        kind = spec.corpus_format or formats.recognise(document)
        kinds.add(kind)
        yield document, kind
    for key, needed in ("columns", "vertical"), ("skip_elements", "xml"):
        if spec.only(key) and needed not in kinds:
            raise InputError(
                f"`{key}` applies only to the format {needed}, but the corpus was read as "
                f"{' and '.join(sorted(kinds))}; drop it, or set `corpus_format`"
            )


def _tokens(corpus: Parts, spec: SpaceSpec) -> Iterator[str]:
    examples: dict[bool, str] = {}  # a document with lemmas, and one without
    for document, kind in _documents(corpus, spec):
        is_tagged = kind in formats.TAGGED
        examples.setdefault(is_tagged, document.name)
        if not is_tagged and spec.tokens in ("lemma", "lemma_POS"):
            raise InputError(
                f"{document.name} is running text, which has no lemmas for `tokens: {spec.tokens}`;"
                " set `lemmatizer: simplemma`, or `corpus_format` if it is tagged"
            )
        if len(examples) == 2 and spec.tokens != "word":
            raise InputError(
                f"{examples[True]} has lemmas, but {examples[False]} has none. Leave one out, "
                "or set `tokens: word` or a `lemmatizer`"
            )
        if is_tagged:
            lines = (_line(sentence, spec) for sentence in _sentences(document, kind, spec))
            yield from map(tokenizing.normalized, lines)
        else:
            split = tokenizing.words if spec.tokenize else tokenizing.at_white_space
            yield from (split(tokenizing.normalized(text)) for text in _text(document, kind, spec))


def _words(corpus: Parts, spec: SpaceSpec) -> Iterator[str]:
    for document, kind in _documents(corpus, spec):
        if kind in formats.TAGGED:
            for sentence in _sentences(document, kind, spec):
                yield " ".join(token.word for token in sentence) + "\n"
        else:
            yield from _text(document, kind, spec)


def _text(document: Document, kind: CorpusFormat, spec: SpaceSpec) -> Iterator[str]:
    if kind == "xml":  # declares its encoding itself
        pieces = formats.decoded(document, spec.encoding) if spec.encoding else None
        return markup.paragraphs(
            document.name, pieces or formats.pieces(document), spec.skip_elements
        )
    texts = formats.whole_lines(document, spec.encoding, may_cut=True)
    return (re.sub(r"(?m)^\d+\t", "", text) for text in texts) if kind == "leipzig" else texts


def _sentences(
    document: Document, kind: CorpusFormat, spec: SpaceSpec
) -> Iterator[list[sentences.Token]]:
    texts = formats.whole_lines(document, spec.encoding, may_cut=False)
    lines = (line for text in texts for line in text.split("\n")[:-1])
    if kind != "vertical":
        return tagged.conll(document.name, lines, is_2009=kind == "conll09")
    needed = {"lemma": ["lemma"], "lemma_POS": ["lemma", "pos"]}.get(spec.tokens or "", [])
    return tagged.vertical(document.name, lines, spec.columns, needed)


def _line(sentence: list[sentences.Token], spec: SpaceSpec) -> str:
    joining = languages.joins_particles(spec.language, spec.join_particles)
    texts = sentences.texts(sentence, spec.tokens != "word", joining)
    tokens = []
    for token, text in zip(sentence, texts, strict=True):
        if text.strip():
            tag = (
                f"_{sentences.tag(token, spec.word_classes)}" if spec.tokens == "lemma_POS" else ""
            )
            tokens.append("_".join(f"{text}{tag}".split()))
    return " ".join(tokens) + "\n"


def _gathered(texts: Iterable[str]) -> Iterator[str]:
    """Small texts, joined to blocks that are worth a pass of compiled code."""
    gathered: list[str] = []
    size = 0
    for text in texts:
        gathered.append(text)
        size += len(text)
        if size >= BLOCK:
            yield "".join(gathered)
            gathered, size = [], 0
    if size:
        yield "".join(gathered)


def _without_repeats(texts: Iterable[str]) -> Iterator[str]:
    seen: set[int] = set()
    for text in texts:
        kept = []
        for line in text.split("\n")[:-1]:
            key = mmh3.hash128(" ".join(line.split()))
            if key not in seen:
                seen.add(key)
                kept.append(line + "\n")
        yield "".join(kept)
