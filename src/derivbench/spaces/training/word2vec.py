"""Skip-gram, CBOW and fastText, trained by gensim."""

import random
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import FastText, Word2Vec
from gensim.models.callbacks import CallbackAny2Vec

from derivbench.compute import blas, cpus
from derivbench.compute.memory import aligned
from derivbench.config.corpora import TrainingSettings
from derivbench.config.errors import InputError
from derivbench.io import progress

# Gensim gathers lines until it has over 10,000 tokens, subsamples them, and ignores all that remain
# past 10,000. Short lines keep that surplus small, and ten of this length only just pass the mark.
LONGEST = 1_001
PILES = 128  # a shuffle holds this share of the corpus in memory


def train(
    blocks: Iterable[str], settings: TrainingSettings, scratch: Path, threads: int
) -> tuple[dict[str, int], np.ndarray]:
    """The words' counts by falling frequency, and their vectors."""
    # Gensim's threads scale only when they read a plain file themselves.
    corpus = scratch / "corpus.txt"
    texts: Iterable[str] = map(with_short_lines, blocks)
    if settings.shuffle:
        texts = _shuffled(texts, scratch, settings.seed)
    with open(corpus, "w", encoding="utf-8", newline="\n") as file:
        file.writelines(texts)

    model = (FastText if settings.model == "fasttext" else Word2Vec)(
        vector_size=settings.dimensions,
        window=settings.window,
        min_count=settings.min_count,
        sg=int(settings.architecture == "skipgram"),
        negative=settings.negative,
        sample=settings.subsample,
        alpha=settings.learning_rate,
        epochs=settings.epochs,
        seed=settings.seed,
        workers=1 if settings.repeatable else threads,
    )
    model.build_vocab(corpus_file=str(corpus))
    if len(model.wv) < 2:
        raise InputError(f"under two words occur {settings.min_count} times; lower `min_count`")
    if settings.model == "word2vec":
        _widen(model)
    with progress.meter(settings.model, settings.epochs) as advance, blas.single_threaded():

        class Epochs(CallbackAny2Vec):
            def on_epoch_end(self, model: Any) -> None:
                advance(1)

        model.train(
            corpus_file=str(corpus),
            total_words=model.corpus_total_words,
            total_examples=model.corpus_count,
            epochs=settings.epochs,
            callbacks=[Epochs()],
        )
    counts = {word: int(model.wv.get_vecattr(word, "count")) for word in model.wv.index_to_key}
    return counts, model.wv.vectors[:, : settings.dimensions]


def with_short_lines(block: str) -> str:
    """Break the lines of which gensim would ignore the end."""
    lines = block.split("\n")
    for number, line in enumerate(lines):
        if len(line) > 2 * LONGEST:  # a token takes a letter and a space at least
            tokens = line.split()
            pieces = (" ".join(tokens[span]) for span in cpus.spans(len(tokens), LONGEST))
            lines[number] = "\n".join(pieces)
    return "\n".join(lines)


def _shuffled(blocks: Iterable[str], scratch: Path, seed: int) -> Iterator[str]:
    """Scatter the lines over piles on disk at random, then shuffle each pile."""
    generator = random.Random(seed)
    paths = [scratch / f"pile{number}" for number in range(PILES)]
    with ExitStack() as stack:
        piles = [stack.enter_context(open(path, "wb")) for path in paths]
        for block in blocks:
            lines = block.encode().splitlines(keepends=True)
            for line, pile in zip(lines, generator.choices(piles, k=len(lines)), strict=True):
                pile.write(line)
    for path in paths:
        lines = path.read_bytes().splitlines(keepends=True)
        path.unlink()
        generator.shuffle(lines)
        yield b"".join(lines).decode()


def _widen(model: Any) -> None:
    """Pad the weights to whole cache lines and whole steps of BLAS, which trains 7% faster.

    A column that is zero in both matrices gets no gradient, so the model is the same.
    """
    size = model.wv.vector_size
    width = -(-size // 32) * 32
    for owner, name in ((model.wv, "vectors"), (model, "syn1neg")):
        wide = aligned(len(model.wv), width, np.float32)
        wide[:, :size] = getattr(owner, name)
        setattr(owner, name, wide)
    model.vector_size = model.layer1_size = model.wv.vector_size = width
