"""Training a space from a corpus. The result is a word2vec binary file, which any tool opens."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from derivbench.config.spaces import SpaceSpec
from derivbench.corpora import annotation, parts, reading
from derivbench.io import atomic
from derivbench.spaces.gensim_support import require_gensim
from derivbench.spaces.readers import binary


def train(corpus: parts.Parts, spec: SpaceSpec, target: Path, threads: int) -> None:
    """Write the vectors by falling frequency, and beside them the words' counts.

    With a `lemmatizer`, the corpus is the files that `annotation.annotate` wrote.
    """

    def blocks() -> Iterator[str]:
        if spec.lemmatizer:
            return annotation.blocks(parts.listed(corpus), spec)
        return reading.blocks(corpus, spec)

    if spec.model == "ppmi-svd":
        from derivbench.spaces.training import ppmi

        counts, vectors = ppmi.train(blocks, spec, threads)
    else:
        require_gensim(f"`model: {spec.model}`")
        from derivbench.spaces.training import word2vec

        # Beside the result, since a node's temporary folder is often small or held in memory.
        target.parent.mkdir(parents=True, exist_ok=True)
        prefix = f".{target.name}.partial-"
        with tempfile.TemporaryDirectory(prefix=prefix, dir=target.parent) as scratch:
            counts, vectors = word2vec.train(blocks(), spec, Path(scratch), threads)
    lines = (f"{word}\t{count}\n" for word, count in counts.items())
    atomic.write_text(counts_file(target), "".join(lines))
    binary.write(target, list(counts), vectors)


def counts_file(vectors: Path) -> Path:
    return vectors.with_suffix(".counts")
