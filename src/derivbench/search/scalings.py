"""Rescaling distances so that hubs, the words that are near everything, lose their advantage.

A scaling turns the distance d of a candidate y into a key, and lower keys rank first. Terms that
depend on the query alone cannot change a rank, and are left out.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from derivbench.compute import cpus
from derivbench.config import naming
from derivbench.search import catalogue
from derivbench.search.cosine import cosines
from derivbench.search.moments import Moments
from derivbench.search.neighbors import Neighbors
from derivbench.spaces.space import Geometry

FLOOR = 1e-6
INVERSE_TEMPERATURE = 30.0


class Affine(NamedTuple):
    """key = d / divisor + offset, with one value of each per row. These take the fast path."""

    divisor: np.ndarray | float = 1.0
    offset: np.ndarray | float = 0.0

    def at(self, rows: np.ndarray) -> list[np.ndarray]:
        return [t[rows] if isinstance(t, np.ndarray) else np.full(rows.shape, t) for t in self]

    def keys(self, distances: np.ndarray | float, rows: np.ndarray) -> np.ndarray:
        divisor, offset = self.at(rows)
        return distances / divisor + offset


class Pointwise(NamedTuple):
    """key = a formula of the distance and of values of the candidate. These are bounded first."""

    for_queries: Callable[[np.ndarray, int], Callable[..., np.ndarray]]  # and a candidate set
    of_rows: tuple[np.ndarray, ...]


Rescale = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From distances [query, candidate] and the candidates' rows to keys."""

PerQuery = Callable[[np.ndarray, np.ndarray], Rescale]
"""Makes a `Rescale` from the queries and the method's predictions for the training bases."""

Form = Affine | Pointwise | PerQuery


@dataclass(frozen=True)
class Scaling:
    name: str
    depth: int  # neighbors needed of each row
    build: Callable[[Geometry, Neighbors, int], Form]

    @property
    def needs_training(self) -> bool:
        return self.build is inverted_softmax

    def on(self, geometry: Geometry, table: Neighbors | None, threads: int = 1) -> Form:
        table = table or Neighbors(np.empty((0, 0), np.int32), np.empty((0, 0)))
        return self.build(geometry, table.first(self.depth), threads)


def _over_neighbors(table: Neighbors, reduce: Callable[..., np.ndarray]) -> np.ndarray:
    """Reduce each row's distances to its neighbors, of which a small space has fewer than k."""
    result = np.empty(len(table.indices))
    for span in cpus.spans(len(result), 1 << 14):
        present = table.indices[span] >= 0
        distances = np.where(present, np.maximum(1 - table.cosines[span], 0), 0)
        result[span] = reduce(distances, np.maximum(present.sum(axis=1), 1))
    return result


def mean_distance(table: Neighbors) -> np.ndarray:
    """The study's μ."""
    return np.maximum(_over_neighbors(table, lambda d, count: d.sum(axis=1) / count), FLOOR)


def unscaled(geometry: Geometry, table: Neighbors, threads: int) -> Affine:
    """The plain distance, 1 − cosine."""
    return Affine()


def local_scaling(geometry: Geometry, table: Neighbors, threads: int) -> Affine:
    """d / √(μx · μy), the study's local scaling, or NICDM (Jégou et al. 2007)."""
    return Affine(divisor=np.sqrt(mean_distance(table)))


def classic_scaling(geometry: Geometry, table: Neighbors, threads: int) -> Affine:
    """1 − exp(−d² / (σx · σy)), σ the k-th neighbor's distance (Zelnik-Manor and Perona 2004)."""
    reach = _over_neighbors(table, lambda d, count: d.max(axis=1))
    return Affine(divisor=np.sqrt(np.maximum(reach, FLOOR)))


def csls(geometry: Geometry, table: Neighbors, threads: int) -> Affine:
    """2 cos − rx − ry, r the mean cosine with the k neighbors (Conneau et al. 2018)."""
    return Affine(offset=(1 - mean_distance(table)) / 2)


def dis_sim_local(geometry: Geometry, table: Neighbors, threads: int) -> Affine:
    """|x − y|² − |x − cx|² − |y − cy|², c the centroid of the k neighbors (Hara et al. 2016)."""
    unit = geometry.unit

    def offsets(span: slice) -> np.ndarray:
        rows = table.indices[span]
        total = np.zeros(unit[span].shape)
        for column in rows.T:
            total += unit[column] * (column >= 0)[:, None]
        centroid = total / np.maximum((rows >= 0).sum(axis=1), 1)[:, None]
        return -np.square(unit[span] - centroid).sum(axis=1) / 2

    spans = cpus.spans(len(unit), (1 << 16) // unit.shape[1] + 1)
    return Affine(offset=np.concatenate(list(cpus.in_order(offsets, spans, threads))))


def mutual_proximity(geometry: Geometry, table: Neighbors, threads: int) -> Pointwise:
    """P(Dx > d) · P(Dy > d), D normal over the distances to all rows (Schnitzer et al. 2012)."""
    from scipy.special import ndtr

    unit = geometry.unit
    sets = {group: Moments(unit, rows) for group, rows in geometry.candidate_sets().items()}
    own = np.ones((2, len(unit)))
    for group, rows in geometry.candidate_sets().items():
        own[:, rows] = sets[group].of_members(threads)

    def for_queries(queries: np.ndarray, group: int) -> Callable[..., np.ndarray]:
        mean, deviation = sets[group].of(queries)[..., None]

        def key(distances: np.ndarray, means: np.ndarray, sharpness: np.ndarray) -> np.ndarray:
            x, y = ndtr((distances - mean) / deviation), ndtr((distances - means) * sharpness)
            return x + y * (1 - x)  # one minus the product, in a form that keeps near rows apart

        return key

    return Pointwise(for_queries, (own[0], 1 / own[1]))


def inverted_softmax(geometry: Geometry, table: Neighbors, threads: int) -> PerQuery:
    """exp(β cos(x, y)) over its sum for all training predictions, β = 30 (Smith et al. 2017)."""

    def for_queries(queries: np.ndarray, training: np.ndarray) -> Rescale:
        def rescale(distances: np.ndarray, rows: np.ndarray) -> np.ndarray:
            block, total = geometry.unit[rows], np.zeros(len(rows))
            for span in cpus.spans(len(training), 64):
                for line in np.exp(INVERSE_TEMPERATURE * cosines(training[span], block)):
                    total += line  # one fixed order, whatever the block's shape
            return distances + np.log(total) / INVERSE_TEMPERATURE

        return rescale

    return for_queries


_BUILDERS: dict[str, Callable[[Geometry, Neighbors, int], Form]] = {
    "none": unscaled,
    "ls<k>": local_scaling,
    "classic<k>": classic_scaling,
    "csls<k>": csls,
    "dsl<k>": dis_sim_local,
    "mp": mutual_proximity,
    "isf": inverted_softmax,
}


def scaling(name: str) -> Scaling:
    return Scaling(
        name, catalogue.depth(name), _BUILDERS[naming.resolve("scaling", name, _BUILDERS)[0]]
    )
