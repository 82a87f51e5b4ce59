"""A record of the steps of a NumPy formula.

Called with a `_Traced` in place of its cosines, a formula writes down what it does. `intervals.py`
repeats that on bounds. A formula with a step that is not known here goes without bounds.
"""

import traceback
from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from derivbench.search.formula import Formula

OPERATIONS = ("add", "multiply", "divide", "maximum", "sqrt")
RISING = ("exp", "expit", "ndtr")
Step = tuple[Any, ...]
"""("term", n) or ("value", n) fetches an input. Other steps name their operands' registers."""
MOST_STEPS = 128  # bounds loosen with each
ROUNDING = 1e-13  # relative; the record does linear steps in another order than the formula


class Record(NamedTuple):
    """Step n fills register n + 1, and the last one holds the key. Register 0 is zero."""

    steps: tuple[Step, ...]
    factors: np.ndarray  # [query, step, operand, (scale, least shift, greatest shift)]


class _Linear(NamedTuple):
    """scale * register + shift, with one scale and shift for all queries or for each."""

    register: int
    scale: Any = 1.0
    shift: Any = 0.0
    size: Any = 0.0  # of all that went into the shift

    def times(self, factor: Any) -> "_Linear":
        scale, shift = self.scale * factor, self.shift * factor
        return _Linear(self.register, scale, shift, self.size * abs(factor))


class _UnknownStep(Exception):
    """The formula does something for which there are no bounds."""


def record(formula: Formula) -> Record | None:
    queries, terms, _ = formula.vectors.shape
    tape = _Tape(queries)
    cosines = _Traced(tape, [tape.write(("term", term)) for term in range(terms)])
    values = [_Traced(tape, tape.write(("value", n))) for n in range(len(formula.of_rows))]
    try:
        with np.errstate(all="raise"):
            key: object = formula.key(cosines, *values)
    except (_UnknownStep, FloatingPointError):
        return None
    except Exception as error:
        if _arose_here(error):
            raise
        # The formula wants a real array. If it is faulty, that shows when it gets one.
        return None
    if not (isinstance(key, _Traced) and isinstance(key.parts, _Linear)):
        return None
    tape.step("copy", key.parts)
    factors = np.stack(tape.factors, axis=1)
    usable = len(tape.steps) <= MOST_STEPS and np.isfinite(factors).all()
    return Record(tuple(tape.steps), factors) if usable else None


def _arose_here(error: Exception) -> bool:
    """Whether it is a fault of the recording, which must not pass for a slow formula."""
    below_record = traceback.extract_tb(error.__traceback__)[1:]
    return any(frame.filename == __file__ for frame in below_record)


class _Tape:
    def __init__(self, queries: int) -> None:
        self._queries = queries
        self.steps: list[Step] = []
        self.factors: list[np.ndarray] = []

    def write(self, step: Step) -> _Linear:
        self.steps.append(step)
        self.factors.append(np.zeros((self._queries, 2, 3)))
        return _Linear(len(self.steps))

    def step(self, operation: str, *operands: _Linear) -> _Linear:
        result = self.write((operation, *(operand.register for operand in operands)))
        for side, (_, scale, shift, size) in enumerate(operands):
            factors = self.factors[-1][:, side]
            factors[:, 0] = scale
            factors[:, 1] = shift - ROUNDING * size
            factors[:, 2] = shift + ROUNDING * size
        return result

    def operand(self, value: Any) -> _Linear:
        """A traced value of one term, a number, or a column with a number for each query."""
        if isinstance(value, _Traced) and isinstance(value.parts, _Linear):
            return value.parts
        value = np.asarray(value)
        if value.shape not in ((), (self._queries, 1)) or value.dtype.kind not in "fiub":
            raise _UnknownStep("not a number for each query")
        shift = value.astype(float).ravel()
        return _Linear(0, 0.0, shift, abs(shift))

    def apply(self, name: str, *operands: _Linear) -> _Linear:
        """Steps with a constant, whose register is 0, only change a scale or a shift."""
        a, b = operands[0], operands[-1]
        if name in ("add", "multiply") and not a.register:
            a, b = b, a
        match name:
            case "add" if not b.register:
                return a._replace(shift=a.shift + b.shift, size=a.size + b.size)
            case "multiply" if not b.register:
                return a.times(b.shift)
            case "divide" if not b.register:
                return a.times(1 / b.shift)
            case "negative":
                return a.times(-1)
            case "subtract":
                return self.apply("add", a, b.times(-1))
            case "minimum":
                return self.step("maximum", a.times(-1), b.times(-1)).times(-1)
            case "absolute":
                return self.step("maximum", a, a.times(-1))
            case "square":
                return self.step("multiply", a, a)
        if name not in OPERATIONS + RISING:
            raise _UnknownStep(name)
        return self.step(name, *operands)


class _Traced(NDArrayOperatorsMixin):
    """Stands for an array [query, candidate], or as a list for [term, query, candidate]."""

    def __init__(self, tape: _Tape, parts: _Linear | list[_Linear]) -> None:
        self.tape, self.parts = tape, parts

    def __array__(self, *arguments: Any, **options: Any) -> Any:
        raise _UnknownStep("has no numbers")

    __bool__ = __array__

    def _terms(self) -> list[_Linear]:
        if not isinstance(self.parts, list):
            raise _UnknownStep("has no terms")
        return self.parts

    def __len__(self) -> int:
        return len(self._terms())

    def __iter__(self) -> Iterator["_Traced"]:
        return (_Traced(self.tape, term) for term in self._terms())

    def __getitem__(self, terms: Any) -> "_Traced":
        try:
            return _Traced(self.tape, self._terms()[terms])
        except (TypeError, IndexError):
            raise _UnknownStep("not a term, or a slice of terms") from None

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        tape, name = self.tape, ufunc.__name__
        if method == "reduce" and options == {"axis": 0} and self._terms():
            return _Traced(tape, reduce(lambda a, b: tape.apply(name, a, b), self._terms()))
        if method != "__call__" or options:
            raise _UnknownStep(f"{name}.{method}")
        if name == "power" and type(inputs[1]) is int and inputs[1] == 2:
            name, inputs = "square", inputs[:1]
        lengths = {len(value) for value in inputs if _has_terms(value)}
        if not lengths:
            return _Traced(tape, tape.apply(name, *map(tape.operand, inputs)))
        if len(lengths) > 1:
            raise _UnknownStep("broadcasting over terms")
        results = []
        for term in range(lengths.pop()):
            operands = [value[term] if _has_terms(value) else value for value in inputs]
            results.append(tape.apply(name, *map(tape.operand, operands)))
        return _Traced(tape, results)

    def sum(self, axis: int) -> Any:
        return self.__array_ufunc__(np.add, "reduce", self, axis=axis)

    def prod(self, axis: int) -> Any:
        return self.__array_ufunc__(np.multiply, "reduce", self, axis=axis)

    def mean(self, axis: int) -> Any:
        return self.sum(axis) / len(self)


def _has_terms(value: Any) -> bool:
    return isinstance(value, _Traced) and isinstance(value.parts, list)
