"""Each integer instruction as its manual defines it, in plain LLVM code that any CPU can run."""

from llvmlite import ir

from derivbench.search._kernel.builder import I16, I32, Code

NATIVE_CALL = Code.call


def call(code, name, result, *arguments):
    """Stands in for `Code.call`."""
    b = code.b

    def products(first, second, group, unsigned=False):
        """The 32-bit sums of each `group` neighboring products."""
        wide = ir.VectorType(I32, first.type.count)
        each = b.mul((b.zext if unsigned else b.sext)(first, wide), b.sext(second, wide))
        total = code.pick(each, range(0, wide.count, group))
        for n in range(1, group):
            total = b.add(total, code.pick(each, range(n, wide.count, group)))
        return total

    if "vpdpbusd" in name:
        return b.add(arguments[0], products(*arguments[1:], 4, unsigned=True))
    if "sdot" in name:
        return b.add(arguments[0], products(*arguments[1:], 4))
    if "vpdpwssd" in name:
        return b.add(arguments[0], products(*arguments[1:], 2))
    if "pmadd.wd" in name or "pmaddw.d" in name:
        return products(*arguments, 2)
    if "pmadd.ub.sw" in name or "pmaddubs.w" in name:
        total = products(*arguments, 2, unsigned=True)
        for comparison, limit in ((">", 32767), ("<", -32768)):
            limits = total.type([limit] * total.type.count)
            total = b.select(b.icmp_signed(comparison, total, limits), limits, total)
        return b.trunc(total, ir.VectorType(I16, total.type.count))
    return NATIVE_CALL(code, name, result, *arguments)
