"""The dot product that defines every cosine, and so every result."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import UniTuple
from numba.extending import intrinsic

from derivbench.search._kernel.builder import F32, F64, I32, I64, Code
from derivbench.search._kernel.instructions import CHOSEN

LANES = 16  # partial sums of an exact cosine; part of its definition


def _exact_dots(height: int, width: int, lanes: int) -> Any:
    """An intrinsic for the dot products of `height` by `width` consecutive float32 rows.

    Term i goes to partial sum i mod 16, and the partial sums are folded in halves. A product of
    two float32 values is exact in float64, so fused and plain multiply-adds give the same bits,
    as do all CPUs and all block shapes. One pass over the rows fills `lanes` of the partial sums.
    """
    narrow, wide = ir.VectorType(F32, lanes), ir.VectorType(F64, lanes)
    result = UniTuple(types.float64, height * width)

    def one_pass(code: Code, first_lane: int, left: Any, right: Any, length: Any) -> list[Any]:
        b = code.b
        sums = [cgutils.alloca_once_value(b, wide(None)) for _ in range(height * width)]

        def add(start: Any, read: Any) -> None:
            def row(matrix: Any, i: int) -> Any:
                place = code.at(code.at(matrix, length, 4 * i), start, 4)
                return b.fpext(read(code.at(place, first_lane, 4)), wide)

            ys = [row(right, j) for j in range(width)]
            for i in range(height):
                x = row(left, i)
                for total, y in zip(sums[i * width :], ys, strict=False):
                    b.store(code.multiply_add(x, y, b.load(total)), total)

        whole = b.udiv(length, I64(LANES))
        with cgutils.for_range(b, whole) as loop:
            add(b.mul(loop.index, I64(LANES)), lambda place: code.load(narrow, place))
        rest = code.spread(b.trunc(b.urem(length, I64(LANES)), I32), lanes)
        numbers = ir.VectorType(I32, lanes)(list(range(first_lane, first_lane + lanes)))
        inside = b.icmp_unsigned("<", numbers, rest)

        def read_rest(place: Any) -> Any:
            pointer = b.inttoptr(place, narrow.as_pointer())
            name = f"llvm.masked.load.v{lanes}f32.p0"
            return code.call(name, narrow, pointer, I32(4), inside, narrow(None))

        add(b.mul(whole, I64(LANES)), read_rest)
        return [b.load(total) for total in sums]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = Code(builder)
        passes = [one_pass(code, first, *arguments) for first in range(0, LANES, lanes)]
        totals = [_folded(code, list(parts)) for parts in zip(*passes, strict=True)]
        return context.make_tuple(builder, result, totals)

    def typed(context: Any, left: Any, right: Any, length: Any) -> Any:
        return result(types.int64, types.int64, types.int64), generate

    return intrinsic(typed)


def _folded(code: Code, parts: list[Any]) -> Any:
    """Add the upper half of the partial sums to the lower half, until one is left."""
    while (half := len(parts) // 2) > 0:
        parts = [code.b.fadd(parts[n], parts[half + n]) for n in range(half)]
    vector = parts[0]
    while (half := vector.type.count // 2) > 0:
        low, high = code.pick(vector, range(half)), code.pick(vector, range(half, 2 * half))
        vector = code.b.fadd(low, high)
    return code.b.extract_element(vector, I32(0))


exact_dot = _exact_dots(1, 1, LANES)
# Only AVX-512 has the registers for all partial sums of twelve products at once.
exact_dots_4x3 = _exact_dots(4, 3, LANES if CHOSEN and CHOSEN.lanes == 16 else 4)
