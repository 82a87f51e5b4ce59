"""Searching a space under a list of scalings, each on the fastest path that can serve it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from derivbench import cpus
from derivbench.errors import InputError
from derivbench.search import dense
from derivbench.search.cosine import cosines
from derivbench.search.neighbors import Neighbors
from derivbench.search.ranks import Index, Ranking
from derivbench.search.scalings import Affine, Scaling
from derivbench.spaces.space import Geometry

DENSE_QUERIES = 256


class Questions(NamedTuple):
    """Queries into one candidate set."""

    group: int
    vectors: np.ndarray  # unit rows, [query, dimension] or [query, term, dimension]
    excluded: np.ndarray
    answers: np.ndarray  # [query, answer], padded with -1

    def part(self, span: slice) -> "Questions":
        return Questions(self.group, self.vectors[span], self.excluded[span], self.answers[span])


class Searcher:
    def __init__(
        self, geometry: Geometry, table: Neighbors | None, scalings: Sequence[Scaling], threads: int
    ) -> None:
        self.geometry, self.threads = geometry, threads
        self.forms = {scaling.name: scaling.on(geometry, table) for scaling in scalings}
        self.affine = {name: form for name, form in self.forms.items() if isinstance(form, Affine)}
        self._sets = geometry.candidate_sets()
        self._indexes: dict[int, Index] = {}

    def index(self, group: int) -> Index:
        if group not in self._indexes:
            forms = list(self.affine.values())
            self._indexes[group] = Index(self.geometry.unit, self._sets[group], forms, self.threads)
        return self._indexes[group]

    def screened(self, asked: Questions, top: int) -> dict[str, Ranking]:
        """Single vectors, under every affine scaling."""
        if not self.affine:
            return {}
        found = self.index(asked.group).search(asked.vectors, asked.excluded, asked.answers, top)
        return _by_name(list(self.affine), [found])

    def densely(
        self,
        asked: Questions,
        names: Sequence[str],
        top: int,
        training: np.ndarray | None = None,
        bias: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> dict[str, Ranking]:
        """Single vectors, under any scalings, less a bias that depends on the candidate."""

        def keys_for(part: Questions, span: slice) -> Callable[[np.ndarray], np.ndarray]:
            known = np.empty((0, 0)) if training is None else training
            forms = [self.forms[name] for name in names]
            ready = [f.keys if isinstance(f, Affine) else f(part.vectors, known) for f in forms]

            def keys_of(rows: np.ndarray) -> np.ndarray:
                block = self.geometry.unit[rows]
                distances = np.maximum(1 - cosines(part.vectors, block), 0)
                keys = np.array([rescale(distances, rows) for rescale in ready])
                return keys - bias(block) if bias else keys

            return keys_of

        return self._dense(asked, names, top, keys_for)

    def combined(
        self, asked: Questions, top: int, combine: Callable[[np.ndarray, slice], np.ndarray]
    ) -> dict[str, Ranking]:
        """Several vectors per query. `combine` gets cosines [term, query, candidate]."""

        def keys_for(part: Questions, span: slice) -> Callable[[np.ndarray], np.ndarray]:
            terms = part.vectors.transpose(1, 0, 2)
            distinct, places = np.unique(
                terms.reshape(-1, terms.shape[2]), axis=0, return_inverse=True
            )
            places = places.reshape(terms.shape[:2])

            def keys_of(rows: np.ndarray) -> np.ndarray:
                scores = combine(cosines(distinct, self.geometry.unit[rows])[places], span)
                if np.shape(scores) != (len(part.vectors), len(rows)):
                    raise InputError("`combine` must return the shape [test base, candidate]")
                return -scores[None]

            return keys_of

        return self._dense(asked, ["none"], top, keys_for)

    def neighbors_of(self, rows: np.ndarray, group: int, top: int) -> np.ndarray:
        """The top lists of the space's own rows, [scaling, row, place]."""
        asked = Questions(group, self.geometry.unit[rows], rows, np.full((len(rows), 1), -1))
        others = [name for name in self.forms if name not in self.affine]
        found = self.screened(asked, top) | self.densely(asked, others, top)
        return np.array([found[name].rows for name in self.forms])

    def _dense(
        self, asked: Questions, names: Sequence[str], top: int, keys_for: Callable
    ) -> dict[str, Ranking]:
        if not names:
            return {}
        found, rows = [], self._sets[asked.group]
        for span in cpus.spans(len(asked.vectors), DENSE_QUERIES):
            part = asked.part(span)
            width = part.vectors[..., 0].size
            keys_of = keys_for(part, span)
            found.append(
                dense.search(keys_of, width, rows, part.excluded, part.answers, top, self.threads)
            )
        return _by_name(names, found)


def _by_name(names: Sequence[str], parts: list[Ranking]) -> dict[str, Ranking]:
    whole = [np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)]
    return {name: Ranking(*(array[at] for array in whole)) for at, name in enumerate(names)}
