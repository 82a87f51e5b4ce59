"""Scaling rows to unit length."""

import numpy as np

from derivbench import cpus
from derivbench.compiled import frozen, kernel


def to_unit(vectors: np.ndarray, threads: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """The rows as float32 at unit length, and their former lengths. Zero rows stay zero."""
    unit, lengths = np.empty(vectors.shape, np.float32), np.empty(len(vectors))
    kind = np.float32 if vectors.dtype == np.float32 else np.float64

    def scale(span: slice) -> None:
        _scale(frozen(vectors[span], kind), unit[span], lengths[span])

    spans = cpus.spans(len(vectors), (1 << 19) // vectors.shape[1] + 1)
    list(cpus.in_order(scale, spans, threads))
    return unit, lengths


@kernel
def _scale(vectors: np.ndarray, unit: np.ndarray, lengths: np.ndarray) -> None:
    for i in range(len(vectors)):
        total = 0.0
        for d in range(vectors.shape[1]):
            total += np.float64(vectors[i, d]) ** 2
        lengths[i] = np.sqrt(total)
        divisor = lengths[i] if total > 0 else 1.0
        for d in range(vectors.shape[1]):
            unit[i, d] = vectors[i, d] / divisor
