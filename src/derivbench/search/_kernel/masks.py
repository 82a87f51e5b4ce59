"""The gate: comparing a panel's 64 bounds at once, with one bit of the answer for each."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.core.types.containers import UniTuple
from numba.extending import intrinsic

from derivbench.search._kernel.builder import F32, I64, Code
from derivbench.search._kernel.instructions import CHOSEN
from derivbench.search._kernel.product import PANEL, STRIP

LANES = CHOSEN.lanes if CHOSEN else 4


def _masks(code: Code, compare: Callable[..., list[Any]], *lines: Any) -> list[Any]:
    """The bits of each comparison that `compare` makes of some lines of float32.

    It gets one vector of each line at a time, since whole lines would overflow the registers.
    """
    b, floats = code.b, ir.VectorType(F32, LANES)
    pieces = []
    for first in range(0, PANEL, LANES):
        outcomes = compare(*(code.load(floats, code.at(line, first, 4)) for line in lines))
        bits = [b.zext(b.bitcast(outcome, ir.IntType(LANES)), I64) for outcome in outcomes]
        pieces.append([b.shl(each, I64(first)) for each in bits])
    return [reduce(b.or_, of_one_mask) for of_one_mask in zip(*pieces, strict=True)]


@intrinsic
def reaching(context: Any, values: Any, gate: Any, gates: Any) -> Any:
    """A mask with bit j set where float32 values[j] >= min(gate, gates[j])."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = Code(builder)
        gate = code.spread(arguments[1], LANES)

        def compare(values: Any, gates: Any) -> list[Any]:
            lower = builder.select(builder.fcmp_ordered("<", gate, gates), gate, gates)
            return [builder.fcmp_ordered(">=", values, lower)]

        return _masks(code, compare, arguments[0], arguments[2])[0]

    return types.int64(types.int64, types.float32, types.int64), generate


@intrinsic
def reaching_lines(context: Any, start: Any, stride: Any, gates: Any, margin: Any) -> Any:
    """A mask with bit i set where any value in a strip's line i reaches gates[i] - margin."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code, b, floats = Code(builder), builder, ir.VectorType(F32, LANES)
        start, stride, gates, margin = arguments
        lines = I64(0)
        for i in range(STRIP):
            line = code.at(start, stride, i)
            highest = code.load(floats, line)
            for first in range(LANES, PANEL, LANES):
                more = code.load(floats, code.at(line, first, 4))
                highest = b.select(b.fcmp_ordered(">", highest, more), highest, more)
            gate = b.fsub(code.load(F32, code.at(gates, i, 4)), margin)
            passed = b.fcmp_ordered(">=", highest, code.spread(gate, LANES))
            mask = b.bitcast(passed, ir.IntType(LANES))
            reaches = b.zext(b.icmp_unsigned("!=", mask, mask.type(0)), I64)
            lines = b.or_(lines, b.shl(reaches, I64(i)))
        return lines

    return types.int64(types.int64, types.int64, types.int64, types.float32), generate


@intrinsic
def placing(
    context: Any, uppers: Any, radii: Any, terms: Any, may: Any, must: Any, target: Any, worst: Any
) -> Any:
    """Two masks over a panel: keys surely under `target`, and others that may reach it or `worst`.

    A key d / divisor + offset reaches the target where cosine + target * divisor + shift >= 1, with
    shift = -offset * divisor. `terms` holds the divisors and then the shifts. With `uppers` for the
    cosines, that sum may reach 1 if it reaches `may`. It must pass 1 if, less twice the `radii`, it
    passes `must`. A sum that is no number is left in doubt. All values are float32.
    """
    masks = UniTuple(types.int64, 2)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code, b = Code(builder), builder
        may, must, target, worst = (code.spread(value, LANES) for value in arguments[3:])

        def compare(uppers: Any, radii: Any, divisors: Any, shifts: Any) -> list[Any]:
            shifted = b.fadd(uppers, shifts)
            for_target = code.multiply_add(target, divisors, shifted)
            for_worst = code.multiply_add(worst, divisors, shifted)
            least = code.multiply_add(code.spread(F32(-2), LANES), radii, for_target)
            under = b.fcmp_ordered(">", least, must)
            near, listed = (b.fcmp_unordered(">=", most, may) for most in (for_target, for_worst))
            return [under, b.or_(b.and_(near, b.not_(under)), listed)]

        shifts = code.at(arguments[2], PANEL, 4)
        return context.make_tuple(b, masks, _masks(code, compare, *arguments[:3], shifts))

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
