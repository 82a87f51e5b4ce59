"""What a method is given, and what it returns."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

if TYPE_CHECKING:
    from derivbench.methods.nearby import View
    from derivbench.search.neighbors import Neighbors
    from derivbench.spaces.space import Geometry

Value = TypeVar("Value")
Function = TypeVar("Function", bound=Callable[..., Any])


class _Memo:
    def __init__(self) -> None:
        self._values: dict[Any, Any] = {}
        self._lock = threading.RLock()

    def once(self, compute: Callable[..., Value], *arguments: Any) -> Value:
        """`compute(self, *arguments)`, computed on the first call only."""
        with self._lock:
            if (compute, arguments) not in self._values:
                self._values[compute, arguments] = compute(self, *arguments)
            return self._values[compute, arguments]


class Vectors(_Memo):
    """The whole space, without its words."""

    def __init__(self, geometry: Geometry, neighbors: Neighbors | None, threads: int = 1) -> None:
        super().__init__()
        self.geometry, self.neighbors = geometry, neighbors
        self.threads = threads
        """For work within `once`, which the other folds' threads wait for."""
        self.unit, self.lengths = geometry.unit, geometry.lengths
        self.counts = geometry.counts
        """Each row's frequency in the corpus, or None if the space has no counts."""

    @cached_property
    def candidates(self) -> np.ndarray:
        """The rows that compete. Samples are drawn from these, so that no other row matters."""
        return np.flatnonzero(self.geometry.groups >= 0)


class Fold(_Memo):
    """The training pairs of all the dataset's patterns, for methods that learn across them."""

    def __init__(self, space: Vectors, pairs: list[np.ndarray], seed: int) -> None:
        super().__init__()
        self.space, self.seed = space, seed
        self.pairs = pairs
        """For each pattern, the rows [pair, (base, derived)], sorted."""

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, pattern: int) -> Training:
        return Training(self, pattern)

    def __reduce__(self) -> tuple[Any, ...]:
        return Fold, (self.space, self.pairs, self.seed)


class Bases:
    """The base words to predict for: `base` holds their unit vectors, one per row."""

    def __init__(self, space: Vectors, base_rows: np.ndarray) -> None:
        self.space, self.base_rows = space, base_rows

    def __len__(self) -> int:
        return len(self.base_rows)

    @cached_property
    def base(self) -> np.ndarray:
        return self._vectors(self.base_rows)

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        vectors = self.space.unit[rows].astype(np.float64)
        vectors.flags.writeable = False  # all methods of a job share them
        return vectors


class Training(Bases):
    """The training pairs of one pattern: row i of `base` derives row i of `derived`."""

    def __init__(self, fold: Fold, pattern: int) -> None:
        super().__init__(fold.space, fold.pairs[pattern][:, 0])
        self.fold, self.pattern, self.derived_rows = fold, pattern, fold.pairs[pattern][:, 1]
        self._last_test: Bases | None = None
        self._last_k = 0
        self._last_nearest = np.empty(0)

    @cached_property
    def derived(self) -> np.ndarray:
        return self._vectors(self.derived_rows)

    @cached_property
    def offsets(self) -> np.ndarray:
        offsets = self.derived - self.base
        offsets.flags.writeable = False
        return offsets

    def nearest(self, test: Bases, k: int) -> np.ndarray:
        """For each test base, the k pairs (or all) whose base has the highest cosine with it."""
        from derivbench.search.cosine import nearest

        # This step is quadratic in a pattern's pairs, so the methods of a job share it.
        if self._last_test is not test or self._last_k < k:
            self._last_test, self._last_k = test, max(k, 5)
            self._last_nearest = nearest(test.base, self.base, self._last_k)
        return self._last_nearest[:, :k].copy()

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.fold.seed)


@dataclass(frozen=True)
class Scoring:
    """What to score the candidates by. A bare matrix of predictions stands for `Scoring(it)`."""

    queries: np.ndarray
    """[test base, dimension]; with `combine`, [test base, term, dimension]. Lengths are ignored."""
    combine: Callable[..., np.ndarray] | None = None
    """From cosines [term, test base, candidate] and the `constants` to scores, higher first."""
    constants: tuple[np.ndarray, ...] = ()
    """One value per test base each; `combine` gets them as columns."""
    bias: Callable[[np.ndarray], np.ndarray] | None = None
    """From a block of candidates' unit vectors to what is taken off each scaled distance."""
    rerank: Callable[[np.ndarray], np.ndarray] | None = None
    """From the rows of the exact top list [test base, place] to scores, higher first."""
    depth: int = 100
    """The length of the list that `rerank` gets."""
    exemplars: np.ndarray | None = None
    """The training pairs behind each prediction, shown to explain it."""
    when_scaled: np.ndarray | None = None
    """Predictions that replace `queries` under every scaling but `none`."""
    view: View | None = None
    """Search this in place of the space. It brings its scaling, so the run's change nothing."""

    def queries_for(self, scaling: str) -> np.ndarray:
        if scaling == "none" or self.when_scaled is None:
            return self.queries
        return self.when_scaled


@dataclass(frozen=True)
class Method:
    name: str
    predict: Callable[..., np.ndarray | Scoring]
    module: str
    summary: str
    neighbors: int = 0
    skip: Mapping[str, str] = field(default_factory=dict)


def method(
    name: str, *, k: int | None = None, neighbors: int = 0, skip: Mapping[str, str] | None = None
) -> Callable[[Function], Function]:
    """Mark `function(train, test)` as a method. A name ending in "<k>" also passes its number.

    `k` lets the name stand without a number, `neighbors` is the depth of `space.neighbors` that
    the method needs, and `skip` gives the reason for each scaling that makes no sense with it.
    """

    def mark(function: Function) -> Function:
        summary = " ".join((function.__doc__ or "").split("\n\n")[0].split())
        defined = Method(name, function, function.__module__, summary, neighbors, skip or {})
        vars(function).update(derivbench_method=defined, derivbench_k=k)
        return function

    return mark
