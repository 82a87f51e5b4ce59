"""Searching a space under a list of scalings, each on the fastest path that can serve it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from derivbench.search._kernel import bounded, dense
from derivbench.search._kernel.tally import Request
from derivbench.search.contract import Scaling
from derivbench.search.cosine import cosines
from derivbench.search.forms import Affine, Form, Pointwise
from derivbench.search.formula import Formula, spans
from derivbench.search.ranks import Index
from derivbench.search.table import Neighbors, Ranking, Sums
from derivbench.spaces.space import Geometry


class Questions(NamedTuple):
    """Queries into one candidate set."""

    group: int
    vectors: np.ndarray  # unit rows, [query, dimension] or [query, term, dimension]
    excluded: np.ndarray
    answers: np.ndarray  # [query, answer], padded with -1


class Searcher:
    def __init__(
        self, geometry: Geometry, table: Neighbors | None, scalings: Sequence[Scaling], threads: int
    ) -> None:
        self.geometry, self.threads = geometry, threads
        self.forms = {scaling.name: scaling.on(geometry, table, threads) for scaling in scalings}
        self.affine = {name: form for name, form in self.forms.items() if isinstance(form, Affine)}
        self._neighbors = None if table is None else table.indices
        self._sets = geometry.candidate_sets()
        self._indexes: dict[int, Index] = {}

    def index(self, group: int) -> Index:
        if group not in self._indexes:
            forms = list(self.affine.values())
            unit, rows = self.geometry.unit, self._sets[group]
            self._indexes[group] = Index(unit, rows, forms, self.threads, self._neighbors)
        return self._indexes[group]

    def screened(self, asked: Questions, top: int, sums: Iterable[Sums] = ()) -> dict[str, Ranking]:
        """Single vectors, under every scaling."""
        found = {}
        if self.affine:
            index = self.index(asked.group)
            ranking = index.search(asked.vectors, asked.excluded, asked.answers, top, sums)
            found = _by_name(list(self.affine), ranking)
        for name, form in self.forms.items():
            if isinstance(form, Pointwise):
                parts = spans(asked.vectors)
                formulas = (_formula(form, asked.vectors[span], asked.group) for span in parts)
                found[name] = self.by_formulas(asked, formulas, top)
        return {name: found[name] for name in self.forms}

    def by_formulas(self, asked: Questions, formulas: Iterable[Formula], top: int) -> Ranking:
        """The formulas' queries follow each other in `asked`, whose own vectors are not used."""
        found = bounded.search(formulas, self.geometry.unit, self._request(asked, top))
        return Ranking(*(array[0] for array in found))

    def _request(self, asked: Questions, top: int) -> Request:
        return Request(self._sets[asked.group], asked.excluded, asked.answers, top, self.threads)

    def densely(
        self,
        asked: Questions,
        names: Sequence[str],
        top: int,
        bias: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> dict[str, Ranking]:
        """Single vectors, with every key computed, less a bias that depends on the candidate."""

        def search(span: slice) -> Ranking:
            vectors = asked.vectors[span]
            rescalers = [_rescaler(self.forms[name], vectors, asked.group) for name in names]

            def keys_of(rows: np.ndarray) -> np.ndarray:
                block = self.geometry.unit[rows]
                distances = np.maximum(1 - cosines(vectors, block), 0)
                keys = np.array([rescale(distances, rows) for rescale in rescalers])
                return keys - bias(block) if bias else keys

            return dense.search(keys_of, len(vectors), self._request(asked, top).part(span))

        parts = [search(span) for span in spans(asked.vectors)]
        return _by_name(names, Ranking.joined(parts))

    def neighbors_of(self, rows: np.ndarray, group: int, top: int) -> np.ndarray:
        """The top lists of the space's own rows, [scaling, row, place]."""
        asked = Questions(group, self.geometry.unit[rows], rows, np.full((len(rows), 1), -1))
        found = self.screened(asked, top)
        return np.array([found[name].rows for name in self.forms])


def _formula(form: Pointwise, vectors: np.ndarray, group: int) -> Formula:
    key_of_distances = form.for_queries(vectors, group)

    def key(terms: np.ndarray, *values: np.ndarray) -> np.ndarray:
        return key_of_distances(np.maximum(1 - terms[0], 0), *values)

    return Formula(vectors[:, None], key, form.of_rows)


def _rescaler(form: Form, vectors: np.ndarray, group: int) -> Callable[..., np.ndarray]:
    """A function from distances [query, candidate] and the candidates' rows to keys."""
    if isinstance(form, Affine):
        return form.keys
    key = form.for_queries(vectors, group)
    return lambda distances, rows: key(distances, *(values[rows] for values in form.of_rows))


def _by_name(names: Sequence[str], whole: Ranking) -> dict[str, Ranking]:
    return {name: Ranking(*(array[at] for array in whole)) for at, name in enumerate(names)}
