"""Sizes past which input is refused. docs/spaces.md and docs/datasets.md state them."""

from derivbench.config.errors import InputError

DIMENSIONS = 16_384
ROWS = 50_000_000
LINE_BYTES = 1 << 20
WORD_BYTES = 10_000
VECTOR_BYTES = 256 << 30
CORPUS_BYTES = 4 << 40
PAIR_BYTES = 512 << 20
PAIRS = 2_000_000
NEIGHBORS = 1_000


def check_shape(source: object, rows: int, dimensions: int) -> None:
    """Refuse a space by the size that it claims, before anything is allocated."""
    if not 1 <= dimensions <= DIMENSIONS:
        raise InputError(f"{source}: {dimensions:,} dimensions; the limit is 1 to {DIMENSIONS:,}")
    if not 0 <= rows <= ROWS:
        raise InputError(f"{source}: {rows:,} rows; the limit is {ROWS:,}")
    if 4 * rows * dimensions > VECTOR_BYTES:
        raise InputError(
            f"{source}: {rows:,} rows of {dimensions:,} dimensions pass the limit of "
            f"{VECTOR_BYTES >> 30} GiB"
        )
