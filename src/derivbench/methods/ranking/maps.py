"""A map from one side of the pairs to the other, learned across a dataset's patterns."""

import numpy as np
from scipy.linalg import lapack

from derivbench.methods.ranking.views import Views, axes_of, kernel

SHARED_PENALTY = 10.0
OWN_PENALTY = 0.7
SHARPNESS = 1.5


class Map:
    """target ≈ the pattern's mean + (source − its mean) · A + a kernel ridge term.

    All patterns share A, which learns what of a word survives derivation; small patterns gain most
    from that. The kernel term is each pattern's own, and acts like a smooth BestAdd.
    """

    def __init__(self, views: Views, pairs: list[np.ndarray], with_metric: bool = True) -> None:
        """`pairs` holds rows [pair, (source, target)] for each pattern, and some may be empty."""
        self.views, self.pairs = views, pairs
        unit = views.space.unit
        size = unit.shape[1]
        self.means = {p: unit[own].mean(axis=0) for p, own in enumerate(pairs) if len(own)}
        own_scatter, cross = np.zeros((size, size)), np.zeros((size, size))
        for pattern in self.means:
            sources, targets = self._centered(pattern)
            own_scatter += sources.T @ sources
            cross += sources.T @ targets
        # A shrinks towards the best multiple of the identity, and not towards zero.
        prior = np.trace(cross) / max(np.trace(own_scatter), 1e-9) * np.eye(size)
        ridged = own_scatter + SHARED_PENALTY * np.eye(size)
        self.shared = np.linalg.solve(ridged, cross + SHARED_PENALTY * prior).astype(np.float32)
        self.weights, missed = {}, np.zeros((size, size))
        for pattern in self.means:
            sources, targets = self._centered(pattern)
            half = views.half(pairs[pattern][:, 0])
            inverse = _inverse(kernel(half, half, SHARPNESS), OWN_PENALTY)
            self.weights[pattern] = inverse @ (targets - sources @ self.shared)
            if with_metric:
                residuals = self.weights[pattern] / np.diag(inverse)[:, None]  # each pair left out
                missed += residuals.T @ residuals
        if with_metric:
            axes, deviations = axes_of(missed / sum(map(len, pairs)), 0.05)
            self.metric = axes / deviations
            """Whitens the map's errors, so that it is trusted where it tends to be right."""

    def _centered(self, pattern: int) -> tuple[np.ndarray, np.ndarray]:
        unit, rows, means = self.views.space.unit, self.pairs[pattern], self.means[pattern]
        return unit[rows[:, 0]] - means[0], unit[rows[:, 1]] - means[1]

    def of(self, pattern: int) -> "PatternMap":
        return PatternMap(self, pattern)


class PatternMap:
    def __init__(self, whole: Map, pattern: int) -> None:
        self._whole, self._pattern = whole, pattern
        self._support = whole.views.half(whole.pairs[pattern][:, 0])

    def __call__(self, vectors: np.ndarray, half: np.ndarray | None = None) -> np.ndarray:
        whole = self._whole
        half = whole.views.both(vectors)[0] if half is None else half
        source, target = whole.means[self._pattern]
        own = kernel(half, self._support, SHARPNESS) @ whole.weights[self._pattern]
        return target + (vectors - source) @ whole.shared + own


def _inverse(gram: np.ndarray, penalty: float) -> np.ndarray:
    gram[np.diag_indices_from(gram)] += penalty
    upper = lapack.spotri(lapack.spotrf(gram)[0])[0]
    return upper + np.triu(upper, 1).T
