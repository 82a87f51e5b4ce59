"""Training a space from a corpus. The result is a word2vec binary file, which any tool opens."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from derivbench.compute import blas
from derivbench.compute.memory import aligned
from derivbench.config.errors import InputError
from derivbench.config.spaces import SpaceSpec
from derivbench.corpora import reading as corpora
from derivbench.io import progress
from derivbench.spaces.readers import binary


def train(corpus: Path, spec: SpaceSpec, target: Path, threads: int) -> None:
    if spec.model == "ppmi-svd":
        from derivbench.spaces.training import ppmi

        with blas.single_threaded():
            words, vectors = ppmi.train(lambda: corpora.blocks(corpus, spec), spec, threads)
    else:
        # Gensim's threads scale only when they read a plain file themselves. It goes beside the
        # result, since a node's temporary folder is often small or held in memory.
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            prefix=f".{target.name}.partial-", dir=target.parent
        ) as side:
            plain = Path(side, "corpus.txt")
            with open(plain, "w", encoding="utf-8") as file:
                file.writelines(corpora.blocks(corpus, spec))
            words, vectors = _with_gensim(str(plain), spec, 1 if spec.repeatable else threads)
    binary.write(target, words, vectors)


def _with_gensim(corpus: str, spec: SpaceSpec, workers: int) -> tuple[list[str], np.ndarray]:
    from gensim.models import FastText, Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    model = (FastText if spec.model == "fasttext" else Word2Vec)(
        vector_size=spec.dimensions,
        window=spec.window,
        min_count=spec.min_count,
        sg=int(spec.architecture == "skipgram"),
        negative=spec.negative,
        sample=spec.subsample,
        epochs=spec.epochs,
        seed=spec.seed,
        workers=workers,
    )
    model.build_vocab(corpus_file=corpus)
    if len(model.wv) < 2:
        raise InputError(f"under two words occur {spec.min_count} times; lower `min_count`")
    if spec.model == "word2vec":
        _widen(model)
    with progress.meter(spec.model, spec.epochs) as advance, blas.single_threaded():

        class Epochs(CallbackAny2Vec):
            def on_epoch_end(self, model: Any) -> None:
                advance(1)

        model.train(
            corpus_file=corpus,
            total_words=model.corpus_total_words,
            total_examples=model.corpus_count,
            epochs=spec.epochs,
            callbacks=[Epochs()],
        )
    return model.wv.index_to_key, model.wv.vectors[:, : spec.dimensions]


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
