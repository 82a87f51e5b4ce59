"""Each step beside its best peer, on the same threads, with the answers compared.

    python benchmarks/peers.py [--instructions NAME ...] [STEP ...]

The searches run once for each instruction set that the machine has. Spaces and their neighbor
tables are taken from `work`, or from the folder in BENCHMARK_WORK, and are made if missing.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from functools import partial

import instruction_sets
import numpy as np
import ppmi_svd
import searches
from gensim.models import KeyedVectors, Word2Vec
from searches import GERMAN

import harness
import plain
from derivbench.config.spaces import SpaceSpec, VectorSettings
from derivbench.corpora import reading as corpora
from derivbench.search._kernel.instructions import CHOSEN
from derivbench.spaces.readers import binary as binary_format
from derivbench.spaces.reading import store_file
from derivbench.spaces.training.counting import count
from harness import THREADS, default_space, timed


def _reading(folder, write, is_binary):
    geometry = default_space(GERMAN).geometry
    words = [f"wört{row}" for row in range(len(geometry.unit))]
    write(folder / "small", words[:9], geometry.unit[:9])
    write(folder / "file", words, geometry.unit * geometry.lengths[:, None].astype("f"))
    os.sync()
    store_file(folder / "small", folder / "warm", VectorSettings(), THREADS)
    ours = np.inf
    for _ in range(5):
        shutil.rmtree(folder / "space", ignore_errors=True)
        seconds, space = timed(
            store_file, folder / "file", folder / "space", VectorSettings(), THREADS
        )
        ours = min(ours, seconds)
    os.sync()
    load, repeats = KeyedVectors.load_word2vec_format, 5 if is_binary else 1
    theirs, vectors = timed(load, folder / "file", binary=is_binary, repeats=repeats)
    assert space.words.to_pylist() == vectors.index_to_key
    np.testing.assert_allclose(
        space.geometry.unit[::50], vectors.get_normed_vectors()[::50], atol=2e-7
    )
    kind = "binary" if is_binary else "text"
    yield f"Reading {kind} vectors, {len(words):,} rows", "gensim", theirs, ours


def text(folder):
    return _reading(folder, harness.write_text, False)


def binary(folder):
    return _reading(folder, binary_format.write, True)


def counting(folder):
    spec = SpaceSpec(language="xx", corpus="corpus", model="ppmi-svd", tokenize=False)
    count(lambda: ["a b " * 9], spec, THREADS)
    for tokens, repeats in (10**7, 3), (10**8, 2):
        harness.write_corpus(path := folder / "corpus", tokens)
        blocks = partial(corpora.blocks, path, spec)
        ours, (_, counts) = timed(count, blocks, spec, THREADS, repeats=repeats)
        theirs, expected = timed(plain.cooccurrences, path, repeats=repeats)
        assert (counts - expected).count_nonzero() == 0
        yield f"`ppmi-svd` counting, {tokens // 10**6} million tokens", "SciPy", theirs, ours


def word2vec(folder):
    harness.write_corpus(folder / "corpus.txt", 5_000_000)
    config = {
        "spaces": {"trained": {"language": "en", "corpus": "corpus.txt"}},
        "run": {"spaces": ["trained"]},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    ours, _ = harness.derivbench(folder, "run", "results/vectors/trained.bin")

    def direct():
        model = Word2Vec(
            corpus_file=str(folder / "corpus.txt"),
            vector_size=300,
            sg=1,
            sample=1e-4,
            workers=THREADS,
        )
        model.wv.save_word2vec_format(folder / "direct.bin", binary=True)
        return model.wv

    theirs, expected = timed(direct)
    trained = KeyedVectors.load_word2vec_format(folder / "results/vectors/trained.bin", binary=True)
    assert trained.index_to_key == expected.index_to_key  # with threads, the values never repeat
    yield (
        "word2vec through the workflow, 5 million tokens",
        "gensim, `corpus_file`",
        theirs,
        ours,
    )


def ppmi(folder):
    title = "`ppmi-svd` from corpus to vectors, 10 million tokens"
    yield title, "SciPy and scikit-learn", *ppmi_svd.compare(folder)


SEARCHES = {
    "neighbors": searches.neighbors,
    "all-neighbors": searches.all_neighbors,
    "english-neighbors": searches.english_neighbors,
    "ranks": searches.ranks,
    "awkward": searches.awkward,
}
OTHERS = {step.__name__: step for step in (ppmi, text, binary, counting, word2vec)}


def print_table(steps):
    harness.header("Step", "Peer", "Peer's time", "Ours", "Ratio")
    for step in steps:
        with harness.scratch() as folder:
            for title, peer, theirs, ours in step(folder):
                times = (f"{seconds:.{1 + (ours < 2)}f} s" for seconds in (theirs, ours))
                harness.row(title, peer, *times, f"{theirs / ours:.1f}x")


def main():
    present = instruction_sets.present()
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("steps", nargs="*", help=f"default: {' '.join(SEARCHES | OTHERS)}")
    parser.add_argument("--instructions", action="append", choices=present)
    parser.add_argument("--restricted", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    steps = options.steps or list(SEARCHES | OTHERS)
    if unknown := set(steps) - set(SEARCHES | OTHERS):
        parser.error(f"no such step: {', '.join(sorted(unknown))}")
    chosen_searches = [name for name in steps if name in SEARCHES]
    if options.restricted:
        kernel = os.environ.get("OPENBLAS_CORETYPE", "default")
        name = CHOSEN.name if CHOSEN else "float32"
        print(f"\n{name}, {THREADS} threads, OpenBLAS's {kernel} kernel")
        searches.compile_kernels()
        return print_table([SEARCHES[name] for name in chosen_searches])
    for name in (options.instructions or present) if chosen_searches else ():
        # Numba and OpenBLAS choose their instructions when they are imported.
        command = [sys.executable, __file__, "--restricted", *chosen_searches]
        subprocess.run(command, env=instruction_sets.environment_for(name), check=True)
    if others := [OTHERS[name] for name in steps if name in OTHERS]:
        print_table(others)


if __name__ == "__main__":
    main()
