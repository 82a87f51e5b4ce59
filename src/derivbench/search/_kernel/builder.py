"""Shorthand for writing vector loops in LLVM's language, where Numba cannot find them itself.

Such loops take addresses and check no bounds. Only the kernels of this package call them.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

I8, I16, I32, I64 = map(ir.IntType, (8, 16, 32, 64))
F32, F64 = ir.FloatType(), ir.DoubleType()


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
