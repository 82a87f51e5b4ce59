"""Freeze trained vectors as the shipped space de-lemmas.

    python resources/freeze_space.py results/german-lemmas/vectors/de-lemmas-full.bin resources

It keeps every word, and rounds each vector to whole numbers. A vector's length plays no part in
the benchmark, so none is stored.
"""

import gzip
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from gensim.models import KeyedVectors

SPREAD = 14  # the root mean square of a vector's numbers; each doubling costs a bit a number


def main(trained, folder):
    trained, folder = Path(trained), Path(folder)
    vectors = KeyedVectors.load_word2vec_format(trained, binary=True)
    words, exact = vectors.index_to_key, vectors.get_normed_vectors()
    rounded = np.rint(exact * SPREAD * vectors.vector_size**0.5).clip(-127, 127).astype(np.int8)
    cosines = (rounded * exact).sum(axis=1) / np.linalg.norm(rounded, axis=1)
    print(f"{len(words):,} words; the least cosine with the exact vector is {cosines.min():.5f}")

    # Parquet codes the numbers as whole bytes if over 128 of them occur, and zstd packs those well.
    lists = pa.FixedSizeListArray.from_arrays(rounded.ravel(), vectors.vector_size)
    pq.write_table(
        pa.table({"word": words, "vector": lists}),
        folder / "de-lemmas.parquet",
        row_group_size=len(words),
        compression="zstd",
        compression_level=9,
        use_dictionary=["vector.list.element"],
        write_statistics=False,
    )
    counts = trained.with_suffix(".counts").read_bytes()
    (folder / "de-lemmas.counts.gz").write_bytes(gzip.compress(counts, mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
