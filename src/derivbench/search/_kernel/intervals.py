"""Bounds on a recorded formula's keys, from bounds on its cosines, as one compiled vector loop.

Each step is monotone between the ends that it tries. Every interval is also wider than it need be
by far more than a rounding error, starting with the cosines' `slack`. The loop is built with
llvmlite in some milliseconds; Numba would take a second for each formula, in each job.
"""

import ctypes
import threading
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numba.core import cgutils

from derivbench.search._kernel.builder import F32, F64, I32, I64, Code
from derivbench.search._kernel.instructions import target_cpu
from derivbench.search._kernel.recording import RISING, Record, Step

LANES = 8
REACH, GRAIN = 32, 256  # a rising function is looked up between ±REACH, in steps of 1 / GRAIN
VECTOR = ir.VectorType(F64, LANES)
Interval = tuple[Any, Any]
_lock = threading.Lock()


class _Arrays(NamedTuple):
    """The loop's arguments, all contiguous. It gets their addresses."""

    factors: Any
    places: Any  # int64 [query, term], among the vectors
    limits: Any  # [query, (target, bar, how far below their upper bounds the cosines can lie)]
    uppers: Any  # float32 [vector, candidate]
    values: Any  # [value, candidate]
    tables: Any
    masks: Any  # bits [query, (surely under the target, in doubt), candidate]


def masks_of(
    record: Record, places: np.ndarray, limits: np.ndarray, uppers: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """A key is in doubt if it may equal the target or reach the bar, or a step is not finite."""
    masks = np.empty((len(places), 2, uppers.shape[1] // 64), np.int64)
    arrays = _Arrays(record.factors, places, limits, uppers, values, _tables(), masks)
    with _lock:  # a second engine for the same steps would free the first one's code
        loop, _ = _compiled(record.steps, places.shape[1])
    loop(len(places), uppers.shape[1], *(array.ctypes.data for array in arrays))
    return masks


@cache
def _tables() -> np.ndarray:
    """[function, (lower, upper), cell]. The first and the last cell reach to infinity."""
    from scipy import special

    ends = np.r_[-np.inf, np.arange(-REACH * GRAIN, REACH * GRAIN + 1) / GRAIN, np.inf]
    values = np.array([getattr(np if name == "exp" else special, name)(ends) for name in RISING])
    return np.stack([values[:, :-1] * (1 - 1e-9), values[:, 1:] * (1 + 1e-9)], axis=1)


@cache
def _compiled(steps: tuple[Step, ...], terms: int) -> tuple[Callable[..., None], Any]:
    """The loop, and the engine that owns its code."""
    module, arity = ir.Module(), 2 + len(_Arrays._fields)
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [I64] * arity), "bound")
    builder = ir.IRBuilder(function.append_basic_block())
    queries, width, *addresses = function.args
    with cgutils.for_range(builder, queries) as query:
        _Writer(builder, _Arrays(*addresses), width, query.index).loop(steps, terms)
    builder.ret_void()
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(*target_cpu(), jit=True)
    engine = llvm.create_mcjit_compiler(
        llvm.parse_assembly(str(module), llvm.create_context()), machine
    )
    engine.finalize_object()
    kind = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * arity)
    return kind(engine.get_function_address("bound")), engine


class _Writer(Code):
    """Writes the loop of one query over all candidates."""

    def __init__(self, builder: Any, arrays: _Arrays, width: Any, query: Any) -> None:
        super().__init__(builder)
        self.arrays, self.width, self.query = arrays, width, query

    def line(self, array: Any, count: int, kind: Any = F64) -> list[Any]:
        """The query's line of an array."""
        start = self.at(array, self.query, 8 * count)
        return [self.load(kind, self.at(start, n, 8)) for n in range(count)]

    def loop(self, steps: tuple[Step, ...], terms: int) -> None:
        b, arrays = self.b, self.arrays
        places = self.line(arrays.places, terms, I64)
        target, bar, spread, *factors = (
            self.spread(value, LANES)
            for value in self.line(arrays.limits, 3) + self.line(arrays.factors, 6 * len(steps))
        )
        with cgutils.for_range_slice(b, I64(0), self.width, I64(LANES)) as (column, number):
            registers, check = [(_all(0), _all(0))], _all(0)
            for n, (operation, *given) in enumerate(steps):
                if operation == "term":
                    cell = b.add(b.mul(places[given[0]], self.width), column)
                    place = self.at(arrays.uppers, cell, 4)
                    upper = b.fpext(self.load(ir.VectorType(F32, LANES), place), VECTOR)
                    registers.append((b.fsub(upper, spread), upper))
                elif operation == "value":
                    place = self.at(self.at(arrays.values, self.width, 8 * given[0]), column, 8)
                    value = self.load(VECTOR, place)
                    spare = b.fmul(self.apply("fabs", value), _all(1e-9))
                    registers.append((b.fsub(value, spare), b.fadd(value, spare)))
                else:
                    operands = [
                        self.linear(registers[register], *factors[6 * n + 3 * side :][:3])
                        for side, register in enumerate(given)
                    ]
                    registers.append(self.step(operation, *operands))
                    check = b.fadd(check, b.fsub(*registers[-1]))
            low, high = registers[-1]
            less = partial(b.fcmp_ordered, "<")
            under, over = less(high, target), less(target, low)
            unlisted, finite = less(bar, low), less(_all(-np.inf), check)
            settled = reduce(b.and_, [b.or_(under, over), unlisted, finite])
            mask_bytes = b.udiv(self.width, I64(LANES))
            place = self.at(self.at(arrays.masks, b.mul(self.query, mask_bytes), 2), number)
            self.store(b.bitcast(b.and_(under, settled), ir.IntType(LANES)), place)
            self.store(b.bitcast(b.not_(settled), ir.IntType(LANES)), self.at(place, mask_bytes))

    def linear(self, ends: Interval, scale: Any, least: Any, most: Any) -> Interval:
        falls = self.b.fcmp_ordered("<", scale, _all(0))
        low, high = (self.b.select(falls, ends[1 - end], ends[end]) for end in (0, 1))
        return self.apply("fmuladd", scale, low, least), self.apply("fmuladd", scale, high, most)

    def step(self, operation: str, x: Interval, y: Interval = (None, None)) -> Interval:
        """Outside a step's domain, one end of its result is NaN."""
        b = self.b
        match operation:
            case "copy":
                return x
            case "add":
                return b.fadd(x[0], y[0]), b.fadd(x[1], y[1])
            case "maximum":
                return self.extreme(">", x[0], y[0]), self.extreme(">", x[1], y[1])
            case "sqrt":
                return self.apply("sqrt", x[0]), self.apply("sqrt", x[1])
            case "multiply":
                corners = [b.fmul(first, second) for first in x for second in y]
                return self.extreme("<", *corners), self.extreme(">", *corners)
            case "divide":
                one = b.select(b.fcmp_ordered(">", b.fmul(*y), _all(0)), _all(1), _all(np.nan))
                return self.step("multiply", x, (b.fdiv(one, y[1]), b.fdiv(one, y[0])))
        return self.look_up(operation, 0, x[0]), self.look_up(operation, 1, x[1])

    def look_up(self, function: str, end: int, values: Any) -> Any:
        cells = 2 * REACH * GRAIN + 2
        scaled = self.apply("fmuladd", values, _all(GRAIN), _all(REACH * GRAIN + 1))
        clipped = self.extreme("<", self.extreme(">", scaled, _all(0)), _all(cells - 1))
        places = self.b.fptosi(clipped, ir.VectorType(I32, LANES))
        table = self.at(self.arrays.tables, (2 * RISING.index(function) + end) * cells, 8)
        found = VECTOR(None)
        for lane in map(I32, range(LANES)):
            place = self.b.zext(self.b.extract_element(places, lane), I64)
            found = self.b.insert_element(found, self.load(F64, self.at(table, place, 8)), lane)
        return found

    def extreme(self, comparison: str, *values: Any) -> Any:
        """Of a NaN and a number, this takes the later."""
        b = self.b
        return reduce(lambda x, y: b.select(b.fcmp_ordered(comparison, x, y), x, y), values)

    def apply(self, name: str, *arguments: Any) -> Any:
        return self.call(f"llvm.{name}.v{LANES}f64", VECTOR, *arguments)


def _all(value: float) -> Any:
    return VECTOR([float(value)] * LANES)
