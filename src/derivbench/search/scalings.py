"""Rescaling distances so that hubs, the words that are near everything, lose their advantage.

A scaling turns the distance d of a candidate y into a key, and lower keys rank first. Terms that
depend on the query x alone cannot change a rank, and are left out. To add one, write a function
like those below, here or in a module of your own.

Planning a run imports this file, so Numba and SciPy are imported inside the functions.
"""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from types import ModuleType

import numpy as np

from derivbench.compute import cpus
from derivbench.config import limits, naming
from derivbench.config.errors import InputError
from derivbench.search.contract import Neighborhoods, Scaling, scaling
from derivbench.search.forms import Affine, Pointwise
from derivbench.search.table import Neighbors

__all__ = [
    "Affine",
    "Neighborhoods",
    "Pointwise",
    "Scaling",
    "Scalings",
    "mean_distance",
    "scaling",
]

USUAL_DEPTH = 15
"""No table is made shallower, so that the study's scaling never needs a second one."""
FLOOR = 1e-6
BETA = 10.0  # the inverted softmax's inverse temperature, as in the code of Smith et al.
SOFTMAX_SAMPLE = 1500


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
    means = _over_neighbors(table, lambda distances, count: distances.sum(axis=1) / count)
    return np.maximum(means, FLOOR)


@scaling("none")
def unscaled(space: Neighborhoods) -> Affine:
    """The plain distance, 1 − cosine."""
    return Affine()


@scaling("ls<k>")
def local_scaling(space: Neighborhoods) -> Affine:
    """The study's local scaling (NICDM), by the mean distance to k neighbors.

    d / √(μx · μy), μ that mean distance (Jégou et al. 2007).
    """
    return Affine(divisor=np.sqrt(mean_distance(space.neighbors)))


@scaling("classic<k>")
def classic_scaling(space: Neighborhoods) -> Affine:
    """Classic local scaling, by the distance to the k-th neighbor.

    1 − exp(−d² / (σx · σy)), σ the k-th neighbor's distance (Zelnik-Manor and Perona 2004).
    """
    reach = _over_neighbors(space.neighbors, lambda distances, count: distances.max(axis=1))
    return Affine(divisor=np.sqrt(np.maximum(reach, FLOOR)))


@scaling("csls<k>")
def csls(space: Neighborhoods) -> Affine:
    """Cross-domain similarity local scaling.

    2 cos − rx − ry, r the mean cosine with the k neighbors (Conneau et al. 2018).
    """
    return Affine(offset=(1 - mean_distance(space.neighbors)) / 2)


@scaling("dsl<k>")
def dis_sim_local(space: Neighborhoods) -> Affine:
    """DisSimLocal, by the distance to the centroid of k neighbors.

    |x − y|² − |x − cx|² − |y − cy|², c the centroid of the k neighbors (Hara et al. 2016).
    """
    unit = space.unit

    def offsets(span: slice) -> np.ndarray:
        rows = space.neighbors.indices[span]
        total = np.zeros(unit[span].shape)
        for column in rows.T:
            total += unit[column] * (column >= 0)[:, None]
        counts = np.maximum((rows >= 0).sum(axis=1), 1)
        centroid = total / counts[:, None]
        return -np.square(unit[span] - centroid).sum(axis=1) / 2

    spans = cpus.spans(len(unit), (1 << 16) // unit.shape[1] + 1)
    return Affine(offset=np.concatenate(list(cpus.in_order(offsets, spans, space.threads))))


@scaling("mp")
def mutual_proximity(space: Neighborhoods) -> Pointwise:
    """Gaussian mutual proximity, from exact moments.

    P(Dx > d) · P(Dy > d), D normal over the distances to all rows (Schnitzer et al. 2012).
    """
    from scipy.special import ndtr

    from derivbench.search.moments import Moments

    moments = {}
    row_means, row_deviations = np.ones((2, len(space.unit)))
    for group, rows in space.geometry.candidate_sets().items():
        moments[group] = Moments(space.unit, rows)
        row_means[rows], row_deviations[rows] = moments[group].of_members(space.threads)

    def for_queries(queries: np.ndarray, group: int) -> Callable[..., np.ndarray]:
        mean, deviation = moments[group].of(queries)[..., None]

        def key(distances: np.ndarray, means: np.ndarray, sharpness: np.ndarray) -> np.ndarray:
            x = ndtr((distances - mean) / deviation)
            y = ndtr((distances - means) * sharpness)
            return x + y * (1 - x)  # one minus the product, in a form that keeps near rows apart

        return key

    return Pointwise(for_queries, (row_means, 1 / row_deviations))


@scaling("isf", neighbors=USUAL_DEPTH)
def inverted_softmax(space: Neighborhoods) -> Affine:
    """Inverted softmax: how likely a candidate is to lead back to the query, among all words.

    P = e / (e + Z), with e = exp(β cos(x, y)) and Z the sum of exp(β cos(w, y)) over all candidates
    w (Smith et al. 2017). P rises with e / Z, so the key is d + log(Z) / β.

    Z is exact for y and its neighbors, whose terms are the largest. Like Smith et al., we estimate
    the rest from a sample of 1,500 words.
    """
    from derivbench.search.cosine import cosines

    def log_sums(sample: np.ndarray, weight: float, rows: np.ndarray) -> np.ndarray:
        near = space.neighbors.cosines[rows]
        sampled = cosines(space.unit[rows], sample)
        sampled[sampled >= near[:, -1:]] = -np.inf  # those are among the neighbors already
        exact = np.exp(BETA) + np.exp(BETA * near).sum(axis=1)
        return np.log(exact + weight * np.exp(BETA * sampled).sum(axis=1))

    offset = np.zeros(len(space.unit))
    for rows in space.geometry.candidate_sets().values():
        size = min(len(rows), SOFTMAX_SAMPLE)
        sample = space.unit[rows[np.arange(size) * len(rows) // size]]
        blocks = [rows[span] for span in cpus.spans(len(rows), 96)]
        sums = cpus.in_order(partial(log_sums, sample, len(rows) / size), blocks, space.threads)
        offset[rows] = np.concatenate(list(sums)) / BETA
    return Affine(offset=offset)


class Scalings:
    """Scalings by name: those above, those in users' modules, and marked functions."""

    def __init__(
        self, modules: Iterable[ModuleType] = (), functions: Iterable[Callable] = ()
    ) -> None:
        self._defined: dict[str, Scaling] = {}
        for module in [sys.modules[__name__], *modules]:
            for found in defined_in(module):
                self._add(found)
        for function in functions:
            if not hasattr(function, "derivbench_scaling"):
                raise InputError(f"{function!r} is not a scaling's name, or marked with @scaling")
            self._add(function.derivbench_scaling)

    def _add(self, new: Scaling) -> None:
        for old in self._defined.values():
            if old is not new and (_fits(new.name, old.name) or _fits(old.name, new.name)):
                raise InputError(
                    f"the scaling {new.name} is defined twice, by {_origin(old)} and by "
                    f"{_origin(new)}; choose another name"
                )
        self._defined[new.name] = new

    def __getitem__(self, name: str) -> Scaling:
        template, k = naming.resolve("scaling", name, self._defined)
        if k is None:
            return self._defined[template]
        if k > limits.NEIGHBORS:
            raise InputError(f"scaling {name}: k is over the limit of {limits.NEIGHBORS:,}")
        return replace(self._defined[template], name=name, depth=k)

    @property
    def summaries(self) -> dict[str, str]:
        return {name: found.summary for name, found in self._defined.items()}


def defined_in(module: ModuleType) -> Iterator[Scaling]:
    """The scalings that a module defines, without those that it only imports."""
    for value in vars(module).values():
        found = getattr(value, "derivbench_scaling", None)
        if isinstance(found, Scaling) and found.module == module.__name__:
            yield found


def _fits(name: str, template: str) -> bool:
    """Whether a name is taken by a template, as ls15 is by ls<k>."""
    return template in (name, re.sub(r"\d+$", "<k>", name))


def _origin(found: Scaling) -> str:
    return f"{found.module}.{found.build.__name__}"
