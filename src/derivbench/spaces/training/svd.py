"""The leading singular vectors of a sparse matrix A, by the block Lanczos method on AᵀA.

A product with a sparse matrix waits for memory. Sixteen vectors fill one cache line, so a block of
them costs little more than the single vector that SciPy's solver multiplies at a time.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic
from scipy import linalg
from scipy.sparse import csr_array

from derivbench.compute import blas, cpus
from derivbench.compute.compiled import address, kernel
from derivbench.compute.memory import aligned

BLOCK = 16
STRIPES = 8  # of rows, summed in a fixed order, so that the threads do not change the result
TOLERANCE = 1e-3  # of each residual, relative to its eigenvalue
CHECK_EVERY = 8  # blocks; a check is dear, and real corpora need over four vectors a dimension


def leading(matrix: csr_array, rank: int, seed: int, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """U·Σ and the singular values, the largest first. The matrix holds float32."""
    cuts = np.searchsorted(matrix.indptr, np.linspace(0, matrix.nnz, STRIPES + 1)[1:-1])
    stripes = list(pairwise([0, *cuts.tolist(), matrix.shape[0]]))
    arrays = matrix.data, matrix.indices, matrix.indptr

    def gram_times(block: np.ndarray) -> np.ndarray:
        block = _in_cache_lines(block)

        def of_stripe(rows: tuple[int, int]) -> np.ndarray:
            product = _in_cache_lines(np.zeros_like(block))
            _add_gram_product(*arrays, *rows, block, product)
            return product

        return np.asarray(sum(cpus.in_order(of_stripe, stripes, threads)))

    def times(block: np.ndarray) -> np.ndarray:
        return _product(*arrays, _in_cache_lines(block))[:, : block.shape[1]]

    with blas.single_threaded():
        if matrix.shape[1] <= _largest_basis(rank) + BLOCK:
            squares, right = _by_dense_gram(matrix, rank)
        else:
            squares, right = _lanczos(gram_times, matrix.shape[1], rank, seed, threads)
    blocks = (right[:, span] for span in cpus.spans(rank, BLOCK))
    scaled_left = np.hstack(list(cpus.in_order(times, blocks, threads)))
    return scaled_left, np.sqrt(squares.clip(min=0))


def _largest_basis(rank: int) -> int:
    return BLOCK * ((6 * rank + 512) // BLOCK)


def _by_dense_gram(matrix: csr_array, rank: int) -> tuple[np.ndarray, np.ndarray]:
    gram = np.zeros((matrix.shape[1],) * 2)
    for span in cpus.spans(matrix.shape[0], 2048):
        rows = matrix[span].toarray().astype(float)
        gram += rows.T @ rows
    return _largest_eigenpairs(gram, rank)


def _largest_eigenpairs(symmetric: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = linalg.eigh(symmetric, driver="evd")
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def _lanczos(
    multiply: Callable[[np.ndarray], np.ndarray], size: int, rank: int, seed: int, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of a symmetric operator, with their vectors."""
    limit = _largest_basis(rank)
    generator = np.random.default_rng(seed)
    start = generator.standard_normal((size, BLOCK), np.float32)
    basis = np.empty((limit + BLOCK, size), np.float32)  # orthonormal rows
    basis[:BLOCK] = _orthonormal(start).T
    projected = np.zeros((limit + BLOCK,) * 2, np.float32)  # the operator in that basis
    scale = 0.0
    for end in range(BLOCK, limit + 1, BLOCK):
        newest, following = slice(end - BLOCK, end), slice(end, end + BLOCK)
        product = multiply(basis[newest].T)
        scale = max(scale, float(np.abs(product).max()))
        # In exact arithmetic, the product overlaps with the last two blocks only.
        recent = basis[max(end - 2 * BLOCK, 0) : end]
        overlap = recent @ product
        projected[newest, newest] = overlap[-BLOCK:]
        remainder = product - recent.T @ overlap
        # Where the matrix has a low rank, nothing remains. A trace of noise leads on from there.
        noise = (generator.random(remainder.shape, np.float32) - 0.5) * (1e-7 * scale)
        block = _orthonormal(remainder + noise)
        # Rounding lets the earlier blocks creep back in.
        block = _orthonormal(_without(basis[:end], block, threads))
        basis[following] = block.T
        projected[following, newest] = coupling = block.T @ remainder
        if end == limit or (end >= 4 * rank and end % (CHECK_EVERY * BLOCK) == 0):
            values, vectors = _largest_eigenpairs(projected[:end, :end], rank)
            residuals = np.linalg.norm(coupling @ vectors[newest], axis=0)
            if (residuals <= TOLERANCE * values + 1e-6 * values[0]).all():
                break
    return values, basis[:end].T @ vectors


def _without(basis: np.ndarray, block: np.ndarray, threads: int) -> np.ndarray:
    """The block's columns, less their parts along the basis's rows."""

    def part_along(rows: slice) -> np.ndarray:
        return np.asarray((block.T @ basis[rows].T) @ basis[rows])

    parts = cpus.in_order(part_along, cpus.spans(len(basis), 16 * BLOCK), threads)
    return block - np.transpose(sum(parts))


def _orthonormal(block: np.ndarray) -> np.ndarray:
    return np.asarray(linalg.qr(block, mode="economic", check_finite=False)[0])


def _in_cache_lines(block: np.ndarray) -> np.ndarray:
    lines = aligned(len(block), BLOCK, np.float32)
    lines[:, : block.shape[1]] = block
    return lines


@kernel
def _add_gram_product(
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    first: int,
    last: int,
    block: np.ndarray,
    product: np.ndarray,
) -> None:
    """Add AᵀA·block for some rows of A. Each row is used twice while it is in the cache."""
    total = np.empty((1, BLOCK), np.float32)
    for row in range(first, last):
        total[:] = 0
        entries = range(np.uint64(starts[row]), np.uint64(starts[row + 1]))
        for at in entries:
            _add_line(address(total, 0), values[at], address(block, np.int64(columns[at])))
        for at in entries:
            _add_line(address(product, np.int64(columns[at])), values[at], address(total, 0))


@kernel
def _product(
    values: np.ndarray, columns: np.ndarray, starts: np.ndarray, block: np.ndarray
) -> np.ndarray:
    product = np.zeros((len(starts) - 1, BLOCK), np.float32)
    for row in range(len(product)):
        for at in range(starts[row], starts[row + 1]):
            _add_line(address(product, row), values[at], address(block, np.int64(columns[at])))
    return product


@intrinsic
def _add_line(context: Any, target: Any, factor: Any, source: Any) -> Any:
    """target += factor·source, for the BLOCK floats at each address, as vector instructions.

    Numba would leave so short a loop scalar, since the two might overlap.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        line = ir.VectorType(ir.FloatType(), BLOCK)
        to, of = (builder.inttoptr(arguments[at], line.as_pointer()) for at in (0, 2))
        factors = line(ir.Undefined)
        for lane in range(BLOCK):
            factors = builder.insert_element(factors, arguments[1], ir.IntType(32)(lane))
        scaled = builder.fmul(factors, builder.load(of, align=4, typ=line))
        builder.store(builder.fadd(builder.load(to, align=4, typ=line), scaled), to, align=4)
        return context.get_dummy_value()

    return types.void(types.int64, types.float32, types.int64), generate
