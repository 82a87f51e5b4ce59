"""The gate: comparing a panel's 64 bounds at once, with one bit of the answer for each."""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.core.types.containers import UniTuple
from numba.extending import intrinsic

from derivbench.search._kernel.builder import F32, I64, Code
from derivbench.search._kernel.instructions import CHOSEN
from derivbench.search._kernel.product import PANEL

LANES = CHOSEN.lanes if CHOSEN else 4
ROUNDING = 1e-5  # covers `placing`'s float32 steps, and the clamp of a distance at 0


@intrinsic
def reaching(context: Any, values: Any, gate: Any, gates: Any) -> Any:
    """A mask with bit j set where float32 values[j] >= min(gate, gates[j])."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code, floats = Code(builder), ir.VectorType(F32, PANEL)
        gate, others = code.spread(arguments[1], PANEL), code.load(floats, arguments[2])
        lower = builder.select(builder.fcmp_ordered("<", gate, others), gate, others)
        passed = builder.fcmp_ordered(">=", code.load(floats, arguments[0]), lower)
        return builder.bitcast(passed, I64)

    return types.int64(types.int64, types.float32, types.int64), generate


@intrinsic
def any_reaches(context: Any, values: Any, gate: Any) -> Any:
    """Whether any of a panel's float32 values is at least the gate. Quicker than a mask."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code, floats = Code(builder), ir.VectorType(F32, LANES)
        highest = code.load(floats, arguments[0])
        for first in range(LANES, PANEL, LANES):
            more = code.load(floats, code.at(arguments[0], first, 4))
            highest = builder.select(builder.fcmp_ordered(">", highest, more), highest, more)
        passed = builder.fcmp_ordered(">=", highest, code.spread(arguments[1], LANES))
        mask = builder.bitcast(passed, ir.IntType(LANES))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return types.boolean(types.int64, types.float32), generate


@intrinsic
def placing(
    context: Any,
    uppers: Any,
    radii: Any,
    terms: Any,
    margin: Any,
    radius: Any,
    target: Any,
    worst: Any,
) -> Any:
    """Two masks over a panel: keys surely under `target`, and others that may reach it or `worst`.

    The cosines lie in [upper - 2 * (radii + radius), upper] + margin. For the keys,
    d / divisor + offset, `terms` holds the divisors and then the offsets. All values are float32.
    """
    masks = UniTuple(types.int64, 2)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code, b, floats = Code(builder), builder, ir.VectorType(F32, PANEL)
        uppers, radii, divisors = (code.load(floats, place) for place in arguments[:3])
        offsets = code.load(floats, code.at(arguments[2], PANEL, 4))
        margin, radius, target, worst = arguments[3:]
        least = b.fsub(code.spread(b.fsub(F32(1 - ROUNDING), margin), PANEL), uppers)
        width = code.spread(b.fadd(b.fadd(radius, radius), F32(2 * ROUNDING)), PANEL)
        most = b.fadd(b.fadd(least, width), b.fadd(radii, radii))

        def distance(key: Any) -> Any:
            return b.fmul(b.fsub(code.spread(key, PANEL), offsets), divisors)

        under = b.bitcast(b.fcmp_ordered("<", most, distance(target)), I64)
        near, listed = (
            b.bitcast(b.fcmp_ordered("<=", least, distance(key)), I64) for key in (target, worst)
        )
        return context.make_tuple(b, masks, [under, b.or_(b.and_(near, b.not_(under)), listed)])

    return masks(*[types.int64] * 3, *[types.float32] * 4), generate


@intrinsic
def lowest_bit(context: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate


@intrinsic
def bit_count(context: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate
