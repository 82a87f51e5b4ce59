"""Count vectors: smoothed positive PMI, then a truncated SVD (Levy, Goldberg and Dagan 2015)."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.sparse import csr_array

from derivbench.config.corpora import TrainingSettings
from derivbench.config.errors import InputError
from derivbench.spaces.training import svd
from derivbench.spaces.training.counting import count

SMOOTHING = 0.75


def train(
    blocks: Callable[[], Iterable[str]], settings: TrainingSettings, threads: int
) -> tuple[dict[str, int], np.ndarray]:
    """The words' counts by falling frequency, and their vectors U·√Σ."""
    words, counts = count(blocks, settings, threads)
    if min(counts.shape) <= settings.dimensions:
        raise InputError(
            f"{min(counts.shape)} context words occur {settings.min_count} times, too few for "
            f"{settings.dimensions} dimensions; lower `dimensions` or `min_count`"
        )
    vectors, values = svd.leading(_weighted(counts), settings.dimensions, settings.seed, threads)
    # Beyond the matrix's rank lies only rounding noise, which must not be blown up.
    roots = np.where(values > 1e-4 * values[0], np.sqrt(values), np.inf)
    vectors /= roots.astype(np.float32)
    return words, vectors


def _weighted(matrix: csr_array) -> csr_array:
    """In place: max(0, log(P(context | word) / P(context))), with P(context) flattened."""
    totals = matrix.sum(axis=1, dtype=float).clip(min=1)
    prior = np.bincount(matrix.indices, matrix.data, matrix.shape[1]) ** SMOOTHING
    prior /= max(prior.sum(), 1)
    ratios = matrix.data.astype(np.float32)
    ratios /= np.repeat(totals.astype(np.float32), np.diff(matrix.indptr))
    ratios /= prior.astype(np.float32)[matrix.indices]
    matrix.data = np.log(ratios.clip(min=1, out=ratios), out=ratios)
    matrix.eliminate_zeros()
    if not matrix.nnz:
        raise InputError("the corpus has no two words on one line; check `corpus_format`")
    return matrix
