"""What the network gets to know about a base and a candidate."""

from typing import NamedTuple

import numpy as np

from derivbench.compute import cpus
from derivbench.methods.ranking.classifiers import Classifiers, PatternClassifiers
from derivbench.methods.ranking.maps import Map
from derivbench.methods.ranking.views import normalised

Features = dict[str, np.ndarray]
"""Named groups of columns, each [base, candidate, feature]."""


class Models(NamedTuple):
    forward: Map
    reverse: Map
    classifiers: Classifiers


class Describer:
    """One pattern's models, ready to describe lists of candidates."""

    def __init__(self, models: Models, pattern: int) -> None:
        self.views = views = models.forward.views
        self.forward, self.reverse = models.forward.of(pattern), models.reverse.of(pattern)
        self.classifiers = PatternClassifiers(models.classifiers, views, pattern)
        self.metric, self.means = models.forward.metric, models.forward.means[pattern]
        pairs = models.forward.pairs[pattern]
        self.offset = normalised(views.white(pairs[:, 1]) - views.white(pairs[:, 0])).mean(axis=0)
        lengths = np.log(views.space.lengths[pairs])
        self.length, self.growth = lengths[:, 1].mean(), np.diff(lengths).ravel()

    def __call__(self, bases: np.ndarray, rows: np.ndarray) -> Features:
        spans = cpus.spans(len(bases), max(1024 // rows.shape[1], 1))
        parts = [self._describe(bases[span], rows[span]) for span in spans]
        return {group: np.concatenate([part[group] for part in parts]) for group in parts[0]}

    def _describe(self, bases: np.ndarray, rows: np.ndarray) -> Features:
        views, space, flat = self.views, self.views.space, rows.ravel()
        y, b = space.unit[flat], space.unit[bases]
        q = self.forward(b)
        (y_half, y_white), (b_half, b_white), (q_half, q_white) = map(views.both, (y, b, q))

        def dot(own: np.ndarray, candidates: np.ndarray) -> np.ndarray:
            return np.einsum("bd,bcd->bc", own, candidates.reshape(*rows.shape, -1))

        def squared(vectors: np.ndarray) -> np.ndarray:
            return np.einsum("nd,nd->n", vectors, vectors).reshape(len(bases), -1)

        to_query, to_base = dot(normalised(q), y), dot(b_white, y_white)
        y_error, q_error = (y - self.means[1]) @ self.metric, (q - self.means[1]) @ self.metric
        b_error = (b - self.means[0]) @ self.metric
        spread = np.sqrt(squared(y_error)) + 1e-6
        back = self.reverse(y, y_half)
        along = (y_white @ self.offset).reshape(rows.shape) - (b_white @ self.offset)[:, None]
        logits = self.classifiers.logits(y_white).T.reshape(2, *rows.shape)
        y_length, b_length = np.log(space.lengths[rows]), np.log(space.lengths[bases])[:, None]
        groups = {
            "similarity": [
                (1 - to_query) / np.sqrt(views.mu[rows]), to_query, dot(b, y), np.sqrt(squared(q)),
                views.mu[rows], views.mu[bases][:, None],
            ],
            "whitened": [
                dot(q_half, y_half), dot(q_white, y_white), dot(b_half, y_half), to_base,
                along / np.sqrt(np.maximum(2 - 2 * to_base, 1e-4)),
            ],
            "error metric": [
                spread**2 - 2 * dot(q_error, y_error) + squared(q_error), spread**2,
                dot(normalised(q_error), y_error) / spread,
                dot(normalised(b_error), y_error) / spread,
            ],
            "reverse map": [dot(b, normalised(back)), np.sqrt(squared(back))],
            "linear classifiers": [*logits, *-np.logaddexp(0, -logits)],
            "kernel classifier": [self.classifiers.kernel(flat, y_half).reshape(rows.shape)],
            "lengths": [
                y_length, b_length, y_length - self.length,
                (y_length - b_length - self.growth.mean()) / (self.growth.std() + 0.05),
            ],
        }  # fmt: skip
        return {
            group: np.stack([np.broadcast_to(c, rows.shape) for c in columns], 2, dtype=np.float32)
            for group, columns in groups.items()
        }
