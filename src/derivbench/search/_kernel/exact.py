"""The dot product that defines every cosine, and so every result."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import UniTuple
from numba.extending import intrinsic

from derivbench.search._kernel.builder import F32, F64, I32, I64, Code

LANES = 16  # partial sums of an exact cosine; part of its definition


def _exact_dots(height: int, width: int) -> Any:
    """An intrinsic for the dot products of `height` by `width` consecutive float32 rows.

    Term i goes to partial sum i mod 16, and the partial sums are folded in halves. A product of
    two float32 values is exact in float64, so fused and plain multiply-adds give the same bits,
    as do all CPUs and all block shapes.
    """
    narrow, wide = ir.VectorType(F32, LANES), ir.VectorType(F64, LANES)
    result = UniTuple(types.float64, height * width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right, length = arguments
        code = Code(builder)
        sums = [cgutils.alloca_once_value(builder, wide(None)) for _ in range(height * width)]

        def add(start: Any, read: Any) -> None:
            def rows(base: Any, count: int) -> list[Any]:
                places = [code.at(code.at(base, length, 4 * i), start, 4) for i in range(count)]
                return [builder.fpext(read(place), wide) for place in places]

            ys = rows(right, width)
            pairs = [(x, y) for x in rows(left, height) for y in ys]
            for total, (x, y) in zip(sums, pairs, strict=True):
                new = code.call(f"llvm.fmuladd.v{LANES}f64", wide, x, y, builder.load(total))
                builder.store(new, total)

        whole = builder.udiv(length, I64(LANES))
        with cgutils.for_range(builder, whole) as loop:
            add(builder.mul(loop.index, I64(LANES)), lambda place: code.load(narrow, place))
        rest = code.spread(builder.trunc(builder.urem(length, I64(LANES)), I32), LANES)
        inside = builder.icmp_unsigned("<", ir.VectorType(I32, LANES)(list(range(LANES))), rest)

        def read_rest(place: Any) -> Any:
            pointer = builder.inttoptr(place, narrow.as_pointer())
            name = f"llvm.masked.load.v{LANES}f32.p0"
            return code.call(name, narrow, pointer, I32(4), inside, narrow(None))

        add(builder.mul(whole, I64(LANES)), read_rest)
        values = []
        for total in sums:
            vector = builder.load(total)
            while (half := vector.type.count // 2) > 0:
                low, high = code.pick(vector, range(half)), code.pick(vector, range(half, 2 * half))
                vector = builder.fadd(low, high)
            values.append(builder.extract_element(vector, I32(0)))
        return context.make_tuple(builder, result, values)

    def typed(context: Any, left: Any, right: Any, length: Any) -> Any:
        return result(types.int64, types.int64, types.int64), generate

    return intrinsic(typed)


exact_dot = _exact_dots(1, 1)
exact_dots_4x3 = _exact_dots(4, 3)
