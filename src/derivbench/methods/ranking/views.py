"""What the ranker derives from the space alone, once for all folds."""

from typing import Any

import numpy as np

from derivbench.methods.contract import Vectors
from derivbench.search.ranks import Index
from derivbench.search.scalings import Affine, mean_distance

NEIGHBORS = 15
SAMPLE = 30_000


def normalised(vectors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))
    return vectors / np.maximum(lengths, np.float32(1e-9))[..., None]


def kernel(left: np.ndarray, right: np.ndarray, sharpness: float) -> np.ndarray:
    """A Gaussian kernel on unit vectors: exp(sharpness · (cos − 1))."""
    values = left @ (np.float32(sharpness) * right).T
    values -= np.float32(sharpness)
    return np.exp(values, out=values)


def axes_of(scatter: np.ndarray, damping: float) -> tuple[np.ndarray, np.ndarray]:
    """Principal axes, and the deviation along each, kept away from zero."""
    variances, axes = np.linalg.eigh(scatter.astype(np.float64))
    deviations = np.sqrt(variances.clip(min=0) + damping * variances.mean() + 1e-12)
    return axes.astype(np.float32), deviations.astype(np.float32)


class Views:
    """Whitened views, in which the many small directions that carry word shape count for more."""

    def __init__(self, space: Vectors) -> None:
        assert space.neighbors is not None
        self.space, self.mu = space, mean_distance(space.neighbors.first(NEIGHBORS))
        candidates = np.flatnonzero(space.geometry.groups >= 0)
        step = len(candidates) * max(space.unit.shape[1], 300) // (300 * SAMPLE) + 1
        sample = space.unit[candidates[::step]]
        self.mean = sample.mean(axis=0)
        sample -= self.mean
        self.axes, self.deviations = axes_of(sample.T @ sample / len(sample), 0.01)

    def __reduce__(self) -> tuple[Any, ...]:
        return views_of, (self.space,)

    def both(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Half whitened and fully whitened, each at unit length."""
        rotated = (vectors - self.mean) @ self.axes
        return normalised(rotated / np.sqrt(self.deviations)), normalised(rotated / self.deviations)

    def half(self, rows: np.ndarray) -> np.ndarray:
        return self.both(self.space.unit[rows])[0]

    def white(self, rows: np.ndarray) -> np.ndarray:
        return self.both(self.space.unit[rows])[1]


def views_of(space: Vectors) -> Views:
    return space.once(Views)


def index_of(space: Vectors, group: int) -> Index:
    """For the ranker's own searches, which find its hard negatives."""
    scaling = Affine(np.sqrt(views_of(space).mu))
    return Index(space.unit, space.geometry.candidate_sets()[group], [scaling], threads=1)
