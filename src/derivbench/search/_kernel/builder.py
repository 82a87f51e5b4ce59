"""Shorthand for writing vector loops in LLVM's language, where Numba cannot find them itself.

Such loops take addresses and check no bounds. Only the kernels of this package call them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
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

    def multiply_add(self, x: Any, y: Any, addend: Any) -> Any:
        """For vectors of floats, in one instruction where the CPU has it."""
        bits = 32 if x.type.element == F32 else 64
        return self.call(f"llvm.fmuladd.v{x.type.count}f{bits}", x.type, x, y, addend)

    @contextmanager
    def rolled_loop(self, first: Any, last: Any, stride: int) -> Iterator[Any]:
        """A loop that runs at least once, and that LLVM must not unroll.

        Unrolled, a loop that fills the registers spills them, and takes half as long again.
        """
        b, module = self.b, self.b.module
        before, body, after = b.block, b.append_basic_block(), b.append_basic_block()
        b.branch(body)
        b.position_at_end(body)
        index = b.phi(I64)
        index.add_incoming(first, before)
        yield index
        following = b.add(index, I64(stride))
        index.add_incoming(following, b.block)
        again = b.cbranch(b.icmp_signed("<", following, last), body, after)
        option = module.add_metadata(["llvm.loop.unroll.disable"])
        options = ir.MDValue(module, [], name=str(len(module.metadata)))
        options.operands = (options, option)  # LLVM wants a loop's options to begin with themselves
        again.set_metadata("llvm.loop", options)
        b.position_at_end(after)

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.b.call(cgutils.get_or_insert_function(self.b.module, kind, name), arguments)
