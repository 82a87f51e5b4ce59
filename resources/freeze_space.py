"""Freeze trained vectors as the shipped space de-lemmas.

    python resources/freeze_space.py results/german-lemmas/vectors/de-lemmas-full.bin resources

It keeps the words that occur at least MIN_COUNT times, and rounds each vector to whole numbers.
A vector's length plays no part in the benchmark, so none is stored.
"""

import gzip
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from gensim.models import KeyedVectors

MIN_COUNT = 15
SPREAD = 16  # the root mean square of a vector's numbers; each doubling costs a bit a number


def main(trained, folder):
    trained, folder = Path(trained), Path(folder)
    vectors = KeyedVectors.load_word2vec_format(trained, binary=True)
    lines = trained.with_suffix(".counts").read_text(encoding="utf-8").splitlines()
    lines = [line for line in lines if int(line.split("\t")[1]) >= MIN_COUNT]
    words = [line.split("\t")[0] for line in lines]

    exact = vectors[words]
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    rounded = np.rint(exact * SPREAD * vectors.vector_size**0.5).clip(-127, 127).astype(np.int8)
    cosines = (rounded * exact).sum(axis=1) / np.linalg.norm(rounded, axis=1)
    print(f"{len(words):,} words; the least cosine with the exact vector is {cosines.min():.5f}")

    # A column per dimension compresses best, since each has a distribution of its own.
    columns = {f"d{number}": column for number, column in enumerate(rounded.T)}
    pq.write_table(
        pa.table({"word": words} | columns),
        folder / "de-lemmas.parquet",
        row_group_size=len(words),
        compression="zstd",
        compression_level=9,
        use_dictionary=list(columns),
        write_statistics=False,
    )
    counts = "".join(f"{line}\n" for line in lines).encode()
    (folder / "de-lemmas.counts.gz").write_bytes(gzip.compress(counts, mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
