"""An order that puts similar rows side by side. It affects speed only.

Rows that meet their neighbors first have high gates for the rest of the search.
"""

from typing import NamedTuple

import numpy as np

from derivbench.compute import cpus
from derivbench.spaces.unit import to_unit

SIZE = 1024  # rows of a cluster
SAMPLED = 40  # of them
MAX_THREADS = 48


class Clusters(NamedTuple):
    mean: np.ndarray
    centers: np.ndarray  # unit rows, as seen from the mean

    def order(self, matrix: np.ndarray, rows: np.ndarray, threads: int) -> np.ndarray:
        def nearest(span: slice) -> np.ndarray:
            products = matrix[rows[span]] @ self.centers.T
            return np.argmax(products - self.centers @ self.mean, axis=1)

        labels = cpus.in_order(nearest, cpus.spans(len(rows), SIZE), min(threads, MAX_THREADS))
        return np.argsort(np.concatenate(list(labels)), kind="stable")


def clusters_of(matrix: np.ndarray, rows: np.ndarray) -> Clusters | None:
    """A few rounds of k-means on a sample. None for so few rows that the order does not matter."""
    count = min(len(rows) // SIZE, 256)
    if count < 8:
        return None
    chosen = np.random.default_rng(0).choice(rows, SAMPLED * count, replace=False)
    sample = matrix[np.sort(chosen)]
    mean = sample.mean(axis=0)
    sample -= mean
    centers = sample[::SAMPLED]
    for _ in range(4):
        nearest = (sample @ centers.T).argmax(axis=1)
        members = nearest == np.arange(count)[:, None]
        centers = to_unit(members.astype(np.float32) @ sample)[0]
    return Clusters(mean, centers)
