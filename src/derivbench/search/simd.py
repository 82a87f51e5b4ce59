"""The vector loops that Numba's own vectoriser cannot find, as Numba intrinsics.

They take addresses and check no bounds. Only `cosine.py` and `screen.py` call them.
"""

from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import UniTuple
from numba.extending import intrinsic

I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
F32, F64 = ir.FloatType(), ir.DoubleType()

STRIP = 6  # rows of one int8 product, whose 6 x 4 sums fill AVX-512's registers
PANEL = 64  # its columns, and the bits of one mask
LANES = 16  # partial sums of an exact cosine; part of its definition


def _int8_lanes() -> int:
    """Sums per int8 dot-product instruction on the CPU that Numba compiles for; 0 without one."""
    features = getattr(numba.config, "CPU_FEATURES", None)
    if features is None:
        features = llvm.get_host_cpu_features().flatten()
    present = features.split(",")
    return 16 if "+avx512vnni" in present else 8 if "+avxvnni" in present else 0


INT8_LANES = _int8_lanes()


class _Code:
    """Shorthand over llvmlite's builder."""

    def __init__(self, builder: Any) -> None:
        self.b = builder

    def at(self, address: Any, offset: Any, scale: int = 1) -> Any:
        offset = I64(offset) if isinstance(offset, int) else offset
        return self.b.add(address, self.b.mul(offset, I64(scale)))

    def load(self, kind: Any, address: Any) -> Any:
        return self.b.load(self.b.inttoptr(address, kind.as_pointer()), align=1, typ=kind)

    def store(self, value: Any, address: Any) -> None:
        self.b.store(value, self.b.inttoptr(address, value.type.as_pointer()), align=1)

    def pick(self, vector: Any, lanes: Any) -> Any:
        return self.b.shuffle_vector(vector, vector, ir.VectorType(I32, len(lanes))(list(lanes)))

    def spread(self, value: Any, lanes: int) -> Any:
        first = self.b.insert_element(ir.VectorType(value.type, lanes)(None), value, I32(0))
        return self.pick(first, [0] * lanes)

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.b.call(cgutils.get_or_insert_function(self.b.module, kind, name), arguments)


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
        code = _Code(builder)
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


@intrinsic
def int8_bounds(
    context: Any, codes: Any, terms: Any, panel: Any, panel_terms: Any, steps: Any, out: Any
) -> Any:
    """out[i, j] = scale_i * scale_j * (start_i + codes_i . panel_j) + lift_i + lift_j.

    `codes` is int8 [STRIP, 4 * steps], and `terms` holds (scale, lift, start) for each row.
    `panel` is uint8 [steps, PANEL, 4], and `panel_terms` holds the scales, then the lifts.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if INT8_LANES:
            across = 4 if INT8_LANES == 16 else 2  # vectors side by side; AVX2 has 16 registers
            for first in range(0, PANEL, across * INT8_LANES):
                columns = [first + v * INT8_LANES for v in range(across)]
                _int8_columns(_Code(builder), columns, *arguments)
        return context.get_dummy_value()

    return types.void(*[types.int64] * 6), generate


def _int8_columns(code: _Code, columns: list[int], *arguments: Any) -> None:
    codes, terms, panel, panel_terms, steps, out = arguments
    b, lanes = code.b, INT8_LANES
    ints, floats = ir.VectorType(I32, lanes), ir.VectorType(F32, lanes)
    octets = ir.VectorType(I8, 4 * lanes)

    def term(row: int, which: int) -> Any:
        return code.spread(code.load(F32, code.at(terms, 3 * row + which, 4)), lanes)

    sums = [
        [cgutils.alloca_once_value(b, b.fptosi(term(row, 2), ints)) for _ in columns]
        for row in range(STRIP)
    ]
    with cgutils.for_range(b, steps) as loop:
        line = code.at(panel, loop.index, 4 * PANEL)
        ys = [code.load(octets, code.at(line, column, 4)) for column in columns]
        for row in range(STRIP):
            four = code.load(I32, code.at(code.at(codes, steps, 4 * row), loop.index, 4))
            x = b.bitcast(code.spread(four, lanes), octets)
            for total, y in zip(sums[row], ys, strict=True):
                name = f"llvm.x86.avx512.vpdpbusd.{32 * lanes}"
                b.store(code.call(name, ints, b.load(total), y, x), total)
    for row in range(STRIP):
        for total, column in zip(sums[row], columns, strict=True):
            scale = code.load(floats, code.at(panel_terms, column, 4))
            lift = code.load(floats, code.at(panel_terms, PANEL + column, 4))
            product = b.fmul(b.sitofp(b.load(total), floats), scale)
            bound = code.call(f"llvm.fmuladd.v{lanes}f32", floats, product, term(row, 0), lift)
            code.store(b.fadd(bound, term(row, 1)), code.at(out, PANEL * row + column, 4))


@intrinsic
def reaching(context: Any, values: Any, gate: Any, gates: Any) -> Any:
    """A mask with bit j set where float32 values[j] >= min(gate, gates[j])."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code, floats = _Code(builder), ir.VectorType(F32, PANEL)
        own, others = code.spread(arguments[1], PANEL), code.load(floats, arguments[2])
        lower = builder.select(builder.fcmp_ordered("<", own, others), own, others)
        passed = builder.fcmp_ordered(">=", code.load(floats, arguments[0]), lower)
        return builder.bitcast(passed, I64)

    return types.int64(types.int64, types.float32, types.int64), generate


@intrinsic
def lowest_bit(context: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate
