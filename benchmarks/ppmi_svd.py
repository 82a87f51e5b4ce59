"""`ppmi-svd` from a corpus to a vector file, beside SciPy with scikit-learn on the same threads.

    python benchmarks/ppmi_svd.py [CORPUS]

The corpus has a sentence per line and spaces between tokens. Without one, ten million tokens are
drawn. Both SVDs are approximate, so the share of the matrix that each keeps stands beside its time.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from sklearn.decomposition import TruncatedSVD
from threadpoolctl import threadpool_limits

import harness
import plain
from derivbench.config.spaces import SpaceSpec
from derivbench.spaces.readers import binary
from derivbench.spaces.training.train import train
from harness import THREADS, timed

DIMENSIONS = 300


def with_scikit_learn(corpus, target):
    """The squared norm of the PPMI matrix. The vectors go to `target`."""
    matrix = plain.cooccurrences(corpus).astype(np.float32)
    prior = matrix.sum(axis=0) ** 0.75
    matrix.data /= np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    matrix.data /= (prior / prior.sum())[matrix.indices]
    matrix.data = np.log(matrix.data.clip(min=1))
    matrix.eliminate_zeros()
    with threadpool_limits(THREADS):
        svd = TruncatedSVD(DIMENSIONS, random_state=0)
        vectors = svd.fit_transform(matrix) / np.sqrt(svd.singular_values_)
    binary.write(target, list(map(str, range(len(vectors)))), vectors)
    return np.square(matrix.data).sum(dtype=float)


def kept(vectors_file):
    """The sum of the squared singular values. A column of U·√Σ has the squared length σ."""
    vectors = KeyedVectors.load_word2vec_format(vectors_file, binary=True).vectors
    return np.square(np.square(vectors).sum(axis=0, dtype=float)).sum()


def compare(folder, corpus=None):
    """The peer's seconds and ours."""
    spec = SpaceSpec(
        language="xx", corpus="corpus", model="ppmi-svd", tokenize=False, dimensions=DIMENSIONS
    )
    small = folder / "small"  # compiles the kernels
    small.write_text(" ".join(f"w{n % 700}" for n in range(7000)))
    train(small, spec.model_copy(update={"dimensions": 2}), folder / "ours.bin", THREADS)
    if corpus is None:
        harness.write_corpus(corpus := folder / "corpus", 10**7)

    start = time.process_time()
    ours, _ = timed(train, corpus, spec, folder / "ours.bin", THREADS)
    middle = time.process_time()
    theirs, whole = timed(with_scikit_learn, corpus, folder / "theirs.bin")
    cpu = {"ours": middle - start, "theirs": time.process_time() - middle}
    for name, seconds in ("ours", ours), ("theirs", theirs):
        share = kept(folder / f"{name}.bin") / whole
        print(f"{name}: {seconds:.1f} s ({cpu[name]:.1f} s of CPU), keeps {share:.2%}")
    return theirs, ours


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch), *map(Path, sys.argv[1:]))
