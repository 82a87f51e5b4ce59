"""Lemmatizing a corpus in three steps: extract its text, annotate shards of it, read them back.

The shards hold lemma_TAG tokens, so that spaces with and without tags share them. One after the
other, they are the same text however many there are.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from derivbench.config.errors import InputError
from derivbench.config.spaces import SpaceSpec
from derivbench.corpora import languages, reading, tags
from derivbench.corpora.parts import Parts
from derivbench.io import atomic, progress

BLOCK = 1 << 20  # bytes


def extract(corpus: Parts, spec: SpaceSpec, target: Path) -> None:
    """Write the corpus as one file of plain text."""
    with atomic.replacing(target) as draft, open(draft, "wb") as file:
        file.writelines(block.encode() for block in reading.running_text(corpus, spec))


def annotate(text: Path, spec: SpaceSpec, shard: int, shards: int, target: Path) -> None:
    """Write the tokens of those lines that begin in the shard's share of the file."""
    size = text.stat().st_size
    start, stop = size * shard // shards, size * (shard + 1) // shards
    lines_of = lemmatizer(spec)
    with (
        atomic.replacing(target) as draft,
        open(draft, "w", encoding="utf-8", newline="\n") as file,
        progress.meter("lemmatizing", stop - start, "B") as advance,
    ):
        for block in _lines_between(text, start, stop):
            file.writelines(f"{line}\n" for line in lines_of(block.decode()) if line)
            advance(len(block))


def blocks(shards: Sequence[Path], spec: SpaceSpec) -> Iterator[str]:
    """The annotated corpus as the tokens that the settings ask for."""
    for shard in shards:
        for data in _lines_between(shard, 0, shard.stat().st_size):
            block = data.decode()
            if spec.tokens != "lemma_POS":
                block = re.sub(r"_[^_ \n]+(?=[ \n])", "", block)
            elif spec.word_classes:
                block = re.sub(r"(?<=_)[^_ \n]+(?=[ \n])", lambda m: tags.class_tag(m[0]), block)
            yield reading.lowered(block, spec)


def lemmatizer(spec: SpaceSpec) -> Callable[[str], Iterator[str]]:
    """A function from lines of text to as many lines of tokens."""
    joining = languages.joins_particles(spec.language, spec.join_particles)
    if spec.lemmatizer == "spacy":
        from derivbench.corpora.parser import ParsingLemmatizer

        model = str(spec.spacy_model)
        return ParsingLemmatizer(model, spec.language, joining, spec.modernize).annotate
    from derivbench.corpora.dictionary import DictionaryLemmatizer

    if spec.join_particles and spec.language not in languages.PARTICLES:
        raise InputError(
            f"simplemma rejoins particles only in {', '.join(languages.PARTICLES)}; "
            "drop `join_particles`, or use `lemmatizer: spacy`"
        )
    return DictionaryLemmatizer(spec.language, joining, spec.modernize).annotate


def _lines_between(path: Path, start: int, stop: int) -> Iterator[bytes]:
    with open(path, "rb") as file:
        if start:
            file.seek(start - 1)
            file.readline()  # the line that began earlier belongs to the shard before
        while (left := stop - file.tell()) > 0:
            block = file.read(min(left, BLOCK))
            yield block if block.endswith(b"\n") else block + file.readline()
