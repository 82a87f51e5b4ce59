"""The innermost loop: bounds on the cosines of a strip of rows with a panel of others.

    bound[i, j] = scale_i * scale_j * (codes_i . codes_j) + lift_i + lift_j + floats_i . floats_j

`codes.py` makes the factors, and proves the bound. A step is four bytes of a row's codes. The left
codes lie as [STRIP, step], and the right ones as [step, PANEL]. Terms lie likewise, in the order
scale, lift, one start for each chunk of steps, and the floats.

A sum begins at its start, which takes off what the unsigned factor's offset adds.

Narrow sums have 16 bits, and are widened after each chunk. On the way they may wrap around, which
does no harm as long as their true total fits.

With pairing, two of every three steps, a and b, take the one product (xa + yb) . (xb + ya), as in
Winograd's inner product. The starts then also take off xa . xb and ya . yb.
"""

from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from derivbench.search._kernel.builder import F32, I8, I16, I32, I64, Code
from derivbench.search._kernel.instructions import CHOSEN, InstructionSet

STRIP = 6  # left rows, whose sums with 2 or 4 vectors of right rows fill the registers
PANEL = 64  # right rows, and the bits of one mask
SCALE, LIFT, START = range(3)

Place = tuple[int, int]  # a left row, and the first right row of a vector


class _Arguments(NamedTuple):
    codes: Any
    terms: Any
    panel_codes: Any
    panel_terms: Any
    steps: Any
    chunk: Any  # steps of one chunk
    first_float: Any  # among the terms
    term_count: Any
    out: Any  # float32 [STRIP, PANEL]


def bounds_with(instructions: InstructionSet | None, fine: bool) -> Any:
    """An intrinsic that takes `_Arguments` as addresses and counts."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if instructions and (instructions.int16 or not fine):
            builder.call(strip_function(builder.module, instructions, fine), arguments)
        return context.get_dummy_value()

    def typed(
        context: Any,
        codes: Any,
        terms: Any,
        panel_codes: Any,
        panel_terms: Any,
        steps: Any,
        chunk: Any,
        first_float: Any,
        term_count: Any,
        out: Any,
    ) -> Any:
        return types.void(*[types.int64] * len(_Arguments._fields)), generate

    return intrinsic(typed)


def strip_function(module: Any, instructions: InstructionSet, fine: bool) -> Any:
    """A function of its own, since inside a larger one its loop would run out of registers."""
    name = "int16_strip" if fine else "int8_strip"
    if name in module.globals:
        return module.globals[name]
    kind = ir.FunctionType(ir.VoidType(), [I64] * len(_Arguments._fields))
    function = ir.Function(module, kind, name)
    function.linkage = "internal"
    function.attributes.add("noinline")
    builder = ir.IRBuilder(function.append_basic_block())
    _Writer(builder, instructions, fine, _Arguments(*function.args)).strip()
    builder.ret_void()
    return function


class _Writer(Code):
    def __init__(
        self, builder: Any, instructions: InstructionSet, fine: bool, given: _Arguments
    ) -> None:
        super().__init__(builder)
        self.instructions, self.given, self.fine = instructions, given, fine
        self.paired = instructions.packing.paired and not fine
        self.narrow = instructions.packing.narrow and not fine
        self.lanes = lanes = instructions.lanes
        self.ints = ir.VectorType(I32, lanes)
        self.shorts = ir.VectorType(I16, 2 * lanes)
        self.floats = ir.VectorType(F32, lanes)
        self.packed = self.shorts if fine else ir.VectorType(I8, 4 * lanes)

    def strip(self) -> None:
        """In blocks of as many sums as the registers hold."""
        width = self.lanes * self.instructions.registers // 8
        height = STRIP // 2 if self.paired else STRIP
        for first in range(0, PANEL, width):
            columns = range(first, first + width, self.lanes)
            for top in range(0, STRIP, height):
                places = [(row, column) for row in range(top, top + height) for column in columns]
                totals = self.narrow_totals(places) if self.narrow else self.totals(places)
                for place, bound in self.with_floats(self.bounds(totals)).items():
                    self.store(bound, self.out(place))

    def totals(self, places: list[Place]) -> dict[Place, Any]:
        starts = {
            (row, column): self.b.add(
                self.left_term(row, START, I32), self.right_term(column, START, self.ints)
            )
            for row, column in places
        }
        return self.sums(starts, I64(0), self.given.steps)

    def narrow_totals(self, places: list[Place]) -> dict[Place, Any]:
        """The registers are full, so between chunks the totals wait where their bounds will go."""
        b, steps, chunk = self.b, self.given.steps, self.given.chunk
        totals = {place: cgutils.alloca_once(b, self.ints) for place in places}
        ones = self.shorts([1] * self.shorts.count)
        with self.rolled_loop(I64(START), self.given.first_float, 1) as term:
            first = b.mul(b.sub(term, I64(START)), chunk)
            last = self.call("llvm.smin.i64", I64, b.add(first, chunk), steps)
            starts = {
                (row, column): b.bitcast(self.left_term(row, term, I32), self.shorts)
                for row, column in places
            }
            for place, halves in self.sums(starts, first, last).items():
                widened = self.call(str(self.instructions.int16), self.ints, halves, ones)
                b.store(widened, totals[place])
            with b.if_then(b.icmp_signed(">", first, I64(0))):
                for place, total in totals.items():
                    b.store(b.add(b.load(total), self.load(self.ints, self.out(place))), total)
            with b.if_then(b.icmp_signed("<", last, steps)):
                for place, total in totals.items():
                    self.store(b.load(total), self.out(place))
        return {place: b.load(total) for place, total in totals.items()}

    def sums(self, starts: dict[Place, Any], first: Any, last: Any) -> dict[Place, Any]:
        b, group = self.b, 3 if self.paired else 1
        sums = {place: cgutils.alloca_once_value(b, start) for place, start in starts.items()}
        with self.rolled_loop(first, last, group) as step:
            if self.paired:
                firsts = self.factors(list(sums), step, 0)
                seconds = self.factors(list(sums), step, 1)
                for place, total in sums.items():
                    (xa, ya), (xb, yb) = firsts[place], seconds[place]
                    self.add_product(total, b.add(xb, ya), b.add(xa, yb))
            for place, (x, y) in self.factors(list(sums), step, group - 1).items():
                self.add_product(sums[place], x, y)
        return {place: b.load(total) for place, total in sums.items()}

    def factors(self, places: list[Place], step: Any, ahead: int) -> dict[Place, tuple[Any, Any]]:
        given, step = self.given, self.b.add(step, I64(ahead))
        line = self.at(given.panel_codes, step, 4 * PANEL)
        columns = dict.fromkeys(column for _, column in places)
        ys = {column: self.load(self.packed, self.at(line, column, 4)) for column in columns}
        xs = {}
        for row in dict.fromkeys(row for row, _ in places):
            codes = self.at(given.codes, given.steps, 4 * row)
            four_bytes = self.load(I32, self.at(codes, step, 4))
            xs[row] = self.b.bitcast(self.spread(four_bytes, self.lanes), self.packed)
        return {(row, column): (xs[row], ys[column]) for row, column in places}

    def add_product(self, total: Any, x: Any, y: Any) -> None:
        """The right factor goes first, as that is the one which x86 takes unsigned."""
        name = str(self.instructions.int16 if self.fine else self.instructions.int8)
        before = self.b.load(total)
        if self.instructions.packing.narrow:  # these CPUs multiply and add in two instructions
            after = self.b.add(before, self.call(name, before.type, y, x))
        else:
            after = self.call(name, before.type, before, y, x)
        self.b.store(after, total)

    def bounds(self, totals: dict[Place, Any]) -> dict[Place, Any]:
        b, bounds = self.b, {}
        for (row, column), total in totals.items():
            half_scaled = b.fmul(b.sitofp(total, self.floats), self.right_term(column, SCALE))
            scale, lift = self.left_term(row, SCALE), self.right_term(column, LIFT)
            bound = self.multiply_add(half_scaled, scale, lift)
            bounds[row, column] = b.fadd(bound, self.left_term(row, LIFT))
        return bounds

    def with_floats(self, bounds: dict[Place, Any]) -> dict[Place, Any]:
        b, first, last = self.b, self.given.first_float, self.given.term_count
        sums = {place: cgutils.alloca_once_value(b, bound) for place, bound in bounds.items()}
        with b.if_then(b.icmp_signed("<", first, last)), self.rolled_loop(first, last, 1) as term:
            for (row, column), total in sums.items():
                x, y = self.left_term(row, term), self.right_term(column, term)
                b.store(self.multiply_add(x, y, b.load(total)), total)
        return {place: b.load(total) for place, total in sums.items()}

    def out(self, place: Place) -> Any:
        row, column = place
        return self.at(self.given.out, PANEL * row + column, 4)

    def left_term(self, row: int, term: Any, kind: Any = F32) -> Any:
        terms = self.at(self.given.terms, self.given.term_count, 4 * row)
        return self.spread(self.load(kind, self.at(terms, term, 4)), self.lanes)

    def right_term(self, column: int, term: Any, kind: Any = None) -> Any:
        line = self.at(self.given.panel_terms, term, 4 * PANEL)
        return self.load(kind or self.floats, self.at(line, column, 4))


int8_bounds = bounds_with(CHOSEN, fine=False)
int16_bounds = bounds_with(CHOSEN, fine=True)
