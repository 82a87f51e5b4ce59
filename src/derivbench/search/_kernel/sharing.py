"""Bounds for queries that are sums of a few shared terms, from the products of the terms alone.

With q = Σ wᵢtᵢ + e, and each tᵢ.y in [upperᵢ - 2R, upperᵢ], the cosine q.y is at most

    Σ wᵢ upperᵢ + 2R Σ max(-wᵢ, 0) + |e|,

and at least that less twice the radius R Σ |wᵢ| + |e|. Radii add up, so the terms take int16 codes.
Since e is measured, wrong weights would cost time, and change no result.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from derivbench.compute.compiled import address, frozen, inlined
from derivbench.compute.memory import aligned
from derivbench.search._kernel.builder import F32, I32, I64, Code
from derivbench.search._kernel.codes import Coded
from derivbench.search._kernel.frames import STRAY
from derivbench.search._kernel.product import PANEL, STRIP
from derivbench.search._kernel.rounding import slack
from derivbench.search.table import Sums

FINE = 1.85  # int8 products that take as long as one of int16
ADDING = 1.1 * STRAY  # dimensions that take as long as adding up one query's terms
DOUBTS = 1.25  # what the wider bounds of int8 add to a query's own product


def cost(sums: Sums) -> float:
    """In queries that are searched one by one."""
    terms, size = sums.terms.shape
    return (FINE * terms + ADDING / size * len(sums.members)) / DOUBTS


class Mixture(NamedTuple):
    """`Sums` as the compiled loop reads them."""

    places: np.ndarray  # [query, slot], with the used slots first
    weights: np.ndarray
    used: np.ndarray  # slots
    lifts: np.ndarray
    radius: np.ndarray
    uppers: np.ndarray  # the terms' bounds with one panel, in whole strips


def mixture_of(sums: Sums, queries: np.ndarray, left: Coded, right: Coded) -> Mixture:
    """`left` holds the terms' codes."""
    weights = frozen(sums.weights, np.float32)
    rest = queries.astype(np.float64)
    for places, column in zip(sums.places.T, weights.T, strict=True):
        used = np.flatnonzero(column)
        rest[used] -= column[used, None].astype(np.float64) * sums.terms[places[used]]
    total = np.abs(weights).sum(axis=1, dtype=np.float64)
    rounding = (1 + total) * slack(weights.shape[1])
    error = 1.001 * np.linalg.norm(rest, axis=1) + rounding
    reach = float(left.radius.max()) + float(right.radius.max())
    lifts = 2 * reach * np.maximum(-weights, 0).sum(axis=1, dtype=np.float64) + error
    return Mixture(
        frozen(sums.places, np.int32),
        weights,
        frozen(sums.used(), np.int64),
        frozen(lifts, np.float32),
        frozen(reach * total + error, np.float32),
        aligned(len(sums.terms) + -len(sums.terms) % STRIP, PANEL, np.float32),
    )


UNMIXED = Mixture(
    frozen(np.empty((0, 0)), np.int32),
    frozen(np.empty((0, 0)), np.float32),
    frozen(np.empty(0), np.int64),
    frozen(np.empty(0), np.float32),
    frozen(np.empty(0), np.float32),
    np.empty((0, PANEL), np.float32),
)


@inlined
def mixed_bounds(mixture: Mixture, top: int, out: np.ndarray) -> tuple[int, int]:
    """Like `screen.bounds`, once `mixture.uppers` holds the panel's."""
    for query in range(top, min(top + STRIP, len(mixture.used))):
        _add_up(
            address(mixture.uppers, 0),
            address(mixture.places, query),
            address(mixture.weights, query),
            mixture.used[query],
            mixture.lifts[query],
            address(out, query - top),
        )
    return address(out, 0), 4 * PANEL


@intrinsic
def _add_up(
    context: Any, uppers: Any, places: Any, weights: Any, used: Any, lift: Any, out: Any
) -> Any:
    """out = lift + Σ weights[slot] * uppers[places[slot]], for at least one slot."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        uppers, places, weights, used, lift, out = arguments
        code, floats = Code(builder), ir.VectorType(F32, PANEL)
        total = cgutils.alloca_once(builder, floats)
        builder.store(code.spread(lift, PANEL), total)
        with code.rolled_loop(I64(0), used, 1) as slot:
            place = builder.sext(code.load(I32, code.at(places, slot, 4)), I64)
            weight = code.spread(code.load(F32, code.at(weights, slot, 4)), PANEL)
            line = code.load(floats, code.at(uppers, place, 4 * PANEL))
            builder.store(code.multiply_add(weight, line, builder.load(total)), total)
        code.store(builder.load(total), out)
        return context.get_dummy_value()

    return types.void(*[types.int64] * 4, types.float32, types.int64), generate
