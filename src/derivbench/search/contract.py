"""What a scaling is given, and how it is marked. docs/scalings.md shows how to add one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.config.settings import plain_name
from derivbench.search.forms import Affine, Form, Pointwise
from derivbench.search.table import Neighbors

if TYPE_CHECKING:
    from derivbench.spaces.space import Geometry

Build = TypeVar("Build", bound=Callable[["Neighborhoods"], Form])


@dataclass(frozen=True)
class Neighborhoods:
    """The space as a scaling sees it: vectors and their neighbors, but no spelling and no pairs."""

    geometry: "Geometry"
    neighbors: Neighbors  # as many for each row as the scaling asked for
    threads: int = 1

    @property
    def unit(self) -> np.ndarray:
        """The vectors at unit length, one row for each word."""
        return self.geometry.unit

    @property
    def lengths(self) -> np.ndarray:
        """The lengths that the vectors had."""
        return self.geometry.lengths


@dataclass(frozen=True)
class Scaling:
    name: str
    depth: int  # neighbors needed of each row
    build: Callable[[Neighborhoods], Form]

    @property
    def module(self) -> str:
        return self.build.__module__

    @property
    def summary(self) -> str:
        return (self.build.__doc__ or "").strip().partition("\n")[0]

    def on(self, geometry: "Geometry", table: Neighbors | None, threads: int = 1) -> Form:
        rows = len(geometry.unit)
        if table is None:
            table = Neighbors(np.empty((rows, 0), np.int32), np.empty((rows, 0)))
        if table.indices.shape[1] < self.depth:
            raise ValueError(f"{self.name} needs a table of {self.depth} neighbors")
        form = self.build(Neighborhoods(geometry, table.first(self.depth), threads))
        if isinstance(form, Pointwise):
            values = (self._checked("values", value, geometry) for value in form.of_rows)
            return form._replace(of_rows=tuple(values))
        if not isinstance(form, Affine):
            raise InputError(
                f"scaling {self.name} must return Affine(divisor=…, offset=…) or a Pointwise, "
                f"not {type(form).__name__}"
            )
        divisor = self._checked("divisor", form.divisor, geometry)
        if (divisor <= 0).any():
            raise InputError(
                f"scaling {self.name}: the divisor of row {np.argmax(divisor <= 0)} is not "
                "positive; keep it above zero, as with np.maximum(divisor, 1e-6)"
            )
        return Affine(divisor, self._checked("offset", form.offset, geometry))

    def _checked(self, what: str, given: np.ndarray | float, geometry: "Geometry") -> np.ndarray:
        """A finite float64 for each row. Non-candidates have no neighbors, and get 1."""
        values = np.asarray(given)
        rows = len(geometry.unit)
        if values.shape not in ((), (rows,)) or values.dtype.kind not in "fiub":
            raise InputError(
                f"scaling {self.name}: its {what} must be a number, or one for each of the "
                f"{rows:,} rows, not {values.dtype} of shape {values.shape}"
            )
        values = np.where(geometry.groups >= 0, values.astype(np.float64), 1.0)
        if not np.isfinite(values).all():
            row = np.argmin(np.isfinite(values))
            raise InputError(f"scaling {self.name}: row {row} has {values[row]} as its {what}")
        return values


def scaling(name: str, *, neighbors: int = 0) -> Callable[[Build], Build]:
    """Mark a function from `Neighborhoods` to a form, such as `Affine`, as a scaling.

    name: If it ends in `<k>`, users write a number there, and the function gets k neighbors of
        each row. The first line of its docstring is shown by `derivbench list`.
    neighbors: The number of neighbors that a scaling without `<k>` needs. Most need none.
    """
    if not isinstance(name, str):
        raise InputError('a scaling needs a name, as in @scaling("median<k>")')
    plain_name(name.removesuffix("<k>"))
    if not 0 <= neighbors <= limits.NEIGHBORS:
        raise InputError(f"scaling {name}: neighbors must be from 0 to {limits.NEIGHBORS:,}")
    if neighbors and name.endswith("<k>"):
        raise InputError(f"scaling {name}: k is its number of neighbors, so leave `neighbors` out")

    def mark(build: Build) -> Build:
        vars(build)["derivbench_scaling"] = Scaling(name, neighbors, build)
        return build

    return mark
