"""The instruction sets, which differ only in how they multiply small integers.

Each takes a step of four bytes from one row, and from as many other rows as a register has lanes.
"""

from typing import NamedTuple

import llvmlite.binding as llvm
import numba
from numba.core.codegen import get_host_cpu_features

CHUNK = 112  # dimensions at most


class Packing(NamedTuple):
    """What an instruction asks of the int8 codes."""

    largest: int  # code
    offset: int  # added to the right codes, where the instruction takes them unsigned
    paired: bool = False  # see `product.py`
    narrow: bool = False  # a lane holds two 16-bit sums, and not one of 32 bits

    def chunks(self, dimensions: int) -> int:
        """Narrow sums are widened after each chunk. More chunks allow finer codes."""
        return -(-dimensions // CHUNK) if self.narrow else 1


class InstructionSet(NamedTuple):
    name: str
    feature: str  # as LLVM calls it
    lanes: int  # of 32 bits in a register
    registers: int
    int8: str  # LLVM's name of the instruction
    int16: str | None  # None where int16 is no faster than float32
    packing: Packing
    stray: int  # about how many pairs it screens while a stray one is fetched and computed exactly


# `vpmaddubsw` adds two products and saturates at 32,767, which 2 * (90 + 90) * 90 stays under.
_NARROW = Packing(90, 90, narrow=True)
_X86 = "llvm.x86"
_VNNI_512 = 16, 32, f"{_X86}.avx512.vpdpbusd.512", f"{_X86}.avx512.vpdpwssd.512"
_VNNI_256 = 8, 16, f"{_X86}.avx512.vpdpbusd.256", f"{_X86}.avx512.vpdpwssd.256"
_AVX_512 = 16, 32, f"{_X86}.avx512.pmaddubs.w.512", f"{_X86}.avx512.pmaddw.d.512"
_AVX_256 = 8, 16, f"{_X86}.avx2.pmadd.ub.sw", f"{_X86}.avx2.pmadd.wd"
_NEON = 4, 32, "llvm.aarch64.neon.sdot.v4i32.v16i8", None

SETS = (  # the fastest first
    InstructionSet("vnni", "avx512vnni", *_VNNI_512, Packing(127, 128), 180),
    InstructionSet("avx-vnni", "avxvnni", *_VNNI_256, Packing(127, 128), 100),
    InstructionSet("avx512", "avx512bw", *_AVX_512, _NARROW, 90),
    InstructionSet("avx2", "avx2", *_AVX_256, _NARROW, 55),
    InstructionSet("sdot", "dotprod", *_NEON, Packing(127, 0), 55),
)
ZEN_5 = SETS[0]._replace(packing=Packing(63, 128, paired=True))
"""It adds on two more pipes than it multiplies on, so that pairing steps pays."""


def best_for(cpu: str, features: str) -> InstructionSet | None:
    """For a CPU's name and its features, such as "+avx2,-avx512f". None leaves only float32."""
    present = features.split(",")
    if cpu.startswith("apple-m"):  # all of these have it, but macOS does not tell LLVM
        present.append("+dotprod")
    found = next((each for each in SETS if f"+{each.feature}" in present), None)
    return ZEN_5 if found == SETS[0] and cpu == "znver5" else found


def target_cpu() -> tuple[str, str]:
    """The CPU that Numba compiles for. NUMBA_CPU_NAME and NUMBA_CPU_FEATURES can restrict it."""
    cpu = getattr(numba.config, "CPU_NAME", None) or llvm.get_host_cpu_name()
    features = getattr(numba.config, "CPU_FEATURES", None)
    return cpu, get_host_cpu_features() if features is None else features


CHOSEN = best_for(*target_cpu())
