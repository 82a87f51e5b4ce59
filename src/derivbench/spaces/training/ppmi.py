"""Count vectors: smoothed positive PMI, then a truncated SVD (Levy, Goldberg and Dagan 2015)."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, svds

from derivbench.config.errors import InputError
from derivbench.config.spaces import TrainingSettings
from derivbench.spaces.training.counting import count

SMOOTHING = 0.75


def train(
    blocks: Callable[[], Iterable[str]], settings: TrainingSettings, threads: int
) -> tuple[list[str], np.ndarray]:
    words, matrix = count(blocks, settings, threads)
    if min(matrix.shape) <= settings.dimensions:
        raise InputError(
            f"{min(matrix.shape)} context words occur {settings.min_count} times, too few for "
            f"{settings.dimensions} dimensions; lower `dimensions` or `min_count`"
        )
    _weigh(matrix)
    return words, _reduce(matrix, settings)


def _weigh(matrix: csr_array) -> None:
    """In place: max(0, log(P(context | word) / P(context))), with P(context) flattened."""
    matrix.sort_indices()
    matrix.data = matrix.data.astype(float)
    prior = matrix.sum(axis=0) ** SMOOTHING
    matrix.data /= np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    matrix.data /= (prior / max(prior.sum(), 1))[matrix.indices]
    np.log(matrix.data.clip(min=1), out=matrix.data)
    matrix.eliminate_zeros()
    if not matrix.nnz:
        raise InputError("the corpus has no two words on one line; check `corpus_format`")


def _reduce(matrix: csr_array, settings: TrainingSettings) -> np.ndarray:
    """U times the root of the singular values. The start is seeded, so it is repeatable."""
    forward = matrix.astype(np.float32)
    backward = forward.T.tocsr()
    products = LinearOperator(
        forward.shape, forward.dot, backward.dot, forward.dot, np.float32, backward.dot
    )
    start = np.random.default_rng(settings.seed).standard_normal(min(matrix.shape))
    left, values, _ = svds(products, settings.dimensions, v0=start, tol=1e-3)
    order = np.argsort(-values)
    vectors = left[:, order] * np.sqrt(values[order])
    vectors[np.diff(forward.indptr) == 0] = 0  # rounding noise would give these a direction
    return np.asarray(vectors)
