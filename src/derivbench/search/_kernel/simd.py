"""The vector loops that Numba's own vectoriser cannot find, as Numba intrinsics.

They take addresses and check no bounds. Only the kernels of this package call them.
"""

from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import UniTuple
from numba.extending import intrinsic

I8, I16, I32, I64 = map(ir.IntType, (8, 16, 32, 64))
F32, F64 = ir.FloatType(), ir.DoubleType()

STRIP = 6  # rows of one int8 product, whose 6 x 4 sums fill AVX-512's registers
PANEL = 64  # its columns, and the bits of one mask
LANES = 16  # partial sums of an exact cosine; part of its definition
ROUNDING = 1e-5  # covers `placing`'s float32 steps, and the clamp of a distance at 0


def _int8_lanes() -> int:
    """Sums per int8 dot-product instruction on the CPU that Numba compiles for; 0 without one."""
    features = getattr(numba.config, "CPU_FEATURES", None)
    if features is None:
        features = llvm.get_host_cpu_features().flatten()
    present = features.split(",")
    return 16 if "+avx512vnni" in present else 8 if "+avxvnni" in present else 0


INT8_LANES = _int8_lanes()
_CPU = getattr(numba.config, "CPU_NAME", None) or llvm.get_host_cpu_name()
PAIRED = INT8_LANES == 16 and _CPU == "znver5"
"""Whether the CPU adds on two more pipes than it multiplies on, so that pairing steps pays."""


class Code:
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


def _integer_bounds(instruction: str, element: Any, paired: bool) -> Any:
    """An intrinsic for out[i, j] = scale_i * scale_j * (starts + codes_i . panel_j) + both lifts.

    A step is four bytes of codes. `codes` is [STRIP, steps], and `terms` holds (scale, lift, start)
    for each row. `panel` is [steps, PANEL], and `panel_terms` is [3, PANEL]. Starts are int32.

    If `paired`, two of every three steps, a and b, take the one product (xa + yb) . (xb + ya), as
    in Winograd's inner product. The starts then take off xa . xb and ya . yb.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # As many sums at a time as the registers hold; AVX2 has half of AVX-512's.
        across, down = 4 if INT8_LANES == 16 else 2, STRIP // 2 if paired else STRIP
        for first in range(0, PANEL, across * INT8_LANES) if INT8_LANES else ():
            for top in range(0, STRIP, down):
                place = range(top, top + down), [first + v * INT8_LANES for v in range(across)]
                _sums(Code(builder), instruction, element, paired, *place, *arguments)
        return context.get_dummy_value()

    def typed(
        context: Any, codes: Any, terms: Any, panel: Any, panel_terms: Any, steps: Any, out: Any
    ) -> Any:
        return types.void(*[types.int64] * 6), generate

    return intrinsic(typed)


int8_bounds = _integer_bounds("vpdpbusd", I8, PAIRED)  # its first factor is unsigned
int16_bounds = _integer_bounds("vpdpwssd", I16, False)


def _sums(
    code: Code,
    instruction: str,
    element: Any,
    paired: bool,
    rows: range,
    columns: list[int],
    *arguments: Any,
) -> None:
    codes, terms, panel, panel_terms, steps, out = arguments
    b, lanes, group = code.b, INT8_LANES, 3 if paired else 1
    ints, floats = ir.VectorType(I32, lanes), ir.VectorType(F32, lanes)
    packed = ir.VectorType(element, 32 * lanes // element.width)

    def own(row: int, which: int, kind: Any = F32) -> Any:
        return code.spread(code.load(kind, code.at(terms, 3 * row + which, 4)), lanes)

    def other(column: int, which: int, kind: Any = floats) -> Any:
        return code.load(kind, code.at(panel_terms, which * PANEL + column, 4))

    sums = {
        (row, c): cgutils.alloca_once_value(b, b.add(own(row, 2, I32), other(c, 2, ints)))
        for row in rows
        for c in columns
    }
    with cgutils.for_range_slice(b, I64(0), steps, I64(group)) as (first, _):

        def factors(step: int) -> dict[tuple[int, int], tuple[Any, Any]]:
            line, xs = code.at(code.at(panel, first, 4 * PANEL), step, 4 * PANEL), {}
            ys = {c: code.load(packed, code.at(line, c, 4)) for c in columns}
            for row in rows:
                start = code.at(code.at(code.at(codes, steps, 4 * row), first, 4), step, 4)
                xs[row] = b.bitcast(code.spread(code.load(I32, start), lanes), packed)
            return {(row, c): (xs[row], ys[c]) for row, c in sums}

        def add(place: tuple[int, int], x: Any, y: Any) -> None:
            name = f"llvm.x86.avx512.{instruction}.{32 * lanes}"
            b.store(code.call(name, ints, b.load(sums[place]), y, x), sums[place])

        if paired:
            firsts, seconds = factors(0), factors(1)
            for place in sums:
                (xa, ya), (xb, yb) = firsts[place], seconds[place]
                add(place, b.add(xb, ya), b.add(xa, yb))
        for place, (x, y) in factors(group - 1).items():
            add(place, x, y)
    for (row, column), total in sums.items():
        product = b.fmul(b.sitofp(b.load(total), floats), other(column, 0))
        name = f"llvm.fmuladd.v{lanes}f32"
        bound = code.call(name, floats, product, own(row, 0), other(column, 1))
        code.store(b.fadd(bound, own(row, 1)), code.at(out, PANEL * row + column, 4))


@intrinsic
def reaching(context: Any, values: Any, gate: Any, gates: Any) -> Any:
    """A mask with bit j set where float32 values[j] >= min(gate, gates[j])."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code, floats = Code(builder), ir.VectorType(F32, PANEL)
        own, others = code.spread(arguments[1], PANEL), code.load(floats, arguments[2])
        lower = builder.select(builder.fcmp_ordered("<", own, others), own, others)
        passed = builder.fcmp_ordered(">=", code.load(floats, arguments[0]), lower)
        return builder.bitcast(passed, I64)

    return types.int64(types.int64, types.float32, types.int64), generate


@intrinsic
def placing(
    context: Any,
    uppers: Any,
    radii: Any,
    terms: Any,
    margin: Any,
    own: Any,
    target: Any,
    worst: Any,
) -> Any:
    """Two masks over a panel: keys surely under `target`, and others that may reach it or `worst`.

    The cosines lie in [upper - 2 * (radius + own), upper] + margin, and key = d / divisor + offset.
    `terms` holds the divisors, then the offsets. All values are float32.
    """
    masks = UniTuple(types.int64, 2)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code, b, floats = Code(builder), builder, ir.VectorType(F32, PANEL)
        uppers, radii, divisors = (code.load(floats, place) for place in arguments[:3])
        offsets = code.load(floats, code.at(arguments[2], PANEL, 4))
        margin, own, target, worst = arguments[3:]
        least = b.fsub(code.spread(b.fsub(F32(1 - ROUNDING), margin), PANEL), uppers)
        width = code.spread(b.fadd(b.fadd(own, own), F32(2 * ROUNDING)), PANEL)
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
