"""The half-whitened space in which the ranker works. It is made once, for all folds.

A few directions, such as frequency and genre, dominate plain cosines. Whitening would give every
direction the same variance, and so blow up those that are mere noise. Half of it does best.
"""

import numpy as np
from scipy.sparse import csr_array

from derivbench.compute import cpus
from derivbench.methods.contract import Vectors
from derivbench.methods.nearby import NEIGHBORS, View, mean_distances
from derivbench.search.scalings import Affine

SAMPLE = 30_000  # candidates from which the axes are estimated
DAMPING = 0.01  # of the mean variance, added to each
ISOLATION_BONUS = 0.55
"""Times μ, taken off a candidate's distance so that hubs do not fill the shortlist."""
NEIGHBORHOOD = 10


def normalised(vectors: np.ndarray) -> np.ndarray:
    """At unit length. A vector that is zero but for rounding stays so."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-4)[..., None]


class Whitened(View):
    """Its coordinates run from the axis of most variance to that of least."""

    def __init__(self, space: Vectors) -> None:
        assert space.neighbors is not None
        self.space = space
        self.mu = mean_distances(space)
        self.neighbors = space.neighbors.indices[:, :NEIGHBORHOOD]
        self.rivals = space.neighbors.indices[:, :NEIGHBORS]
        counts = space.lengths if space.counts is None else space.counts
        self.frequency = _standard_logs(counts, space.candidates)
        """Without counts, the vectors' original lengths stand in, which training ties to them."""
        unit, distances = _half_whitened(space)
        self.oddness = _standard_logs(distances, space.candidates)
        """How far a word lies from the space's mean once all axes count the same."""
        super().__init__(space, unit, Affine(offset=-ISOLATION_BONUS * self.mu))

    def neighborhoods(self, rows: np.ndarray) -> np.ndarray:
        """The centroid of each row's nearest neighbors."""
        neighbors = self.neighbors[rows]
        present = neighbors >= 0
        starts = np.append(0, present.sum(axis=1).cumsum())
        shares = np.full(starts[-1], 1 / NEIGHBORHOOD, np.float32)
        averaging = csr_array((shares, neighbors[present], starts), (len(rows), len(self.unit)))
        return averaging @ self.unit


def _standard_logs(values: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Logarithms, in standard deviations from the candidates' mean. Zero is half the least."""
    listed = values[candidates]
    least = listed[listed > 0].min(initial=listed.max()) or 1
    logs = np.log(np.maximum(values, least / 2, dtype=np.float64))
    return (logs - logs[candidates].mean()) / (logs[candidates].std() + 0.01)


def _half_whitened(space: Vectors) -> tuple[np.ndarray, np.ndarray]:
    """The rows at unit length, and the lengths that they would have if fully whitened."""
    size = space.unit.shape[1]
    sample = space.candidates[:: len(space.candidates) // SAMPLE + 1]
    mean, scatter = np.zeros(size), np.zeros((size, size))
    for span in cpus.spans(len(sample), 2048):
        block = space.unit[sample[span]].astype(np.float64)
        mean += block.sum(axis=0) / len(sample)
        scatter += block.T @ block / len(sample)
    variances, axes = np.linalg.eigh(scatter - np.outer(mean, mean))
    variances = variances.clip(min=0)
    variances += DAMPING * variances.mean() + 1e-9
    scales = (variances[::-1] / variances.mean()) ** -0.25
    transform = axes[:, ::-1] * scales
    whitened, lengths = np.empty(space.unit.shape, np.float32), np.empty(len(space.unit))

    def whiten(span: slice) -> None:
        block = (space.unit[span] - mean) @ transform
        whitened[span] = normalised(block)
        lengths[span] = np.sqrt(block**2 @ scales**2 + 1e-8)

    list(cpus.in_order(whiten, cpus.spans(len(whitened), 2048), min(space.threads, 8)))
    return whitened, lengths
