"""Every instruction set's bounds enclose the float64 cosines: natively where the CPU has it, and
under emulation where it does not."""

import ctypes
import shutil
import subprocess
from functools import cache
from unittest.mock import patch

import emulation
import llvmlite.binding as llvm
import numpy as np
import pytest
from llvmlite import ir
from numba.core.codegen import get_host_cpu_features

import reference
from derivbench.compute.compiled import frozen
from derivbench.search._kernel import codes, frames, instructions, product, screen
from derivbench.search._kernel.builder import Code
from derivbench.search._kernel.product import PANEL, START, STRIP
from toy import KINDS, awkward

SETS = {each.name: each for each in instructions.SETS} | {"zen5": instructions.ZEN_5}
native = pytest.mark.skipif(not instructions.CHOSEN, reason="this CPU has no int8 product")


def module_of(chosen, fine):
    module = ir.Module()
    function = product.strip_function(module, chosen, fine)
    function.linkage = ""
    return llvm.parse_assembly(str(module))


def machine_of(triple, cpu, features=""):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(triple).create_target_machine(
        cpu, features, opt=1, codemodel="small"
    )


@cache
def strip_of(name, fine):
    features = get_host_cpu_features()
    is_native = f"+{SETS[name].feature}" in features.split(",")
    with patch.object(Code, "call", emulation.NATIVE_CALL if is_native else emulation.call):
        module = module_of(SETS[name], fine)
    machine = machine_of(llvm.get_process_triple(), llvm.get_host_cpu_name(), features)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    kind = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 9)
    return kind(engine.get_function_address("int16_strip" if fine else "int8_strip")), engine


def assert_enclosed(unit, frame, uppers_of):
    matrix, rows = frozen(unit, np.float32), np.arange(PANEL)
    left, right = (codes.encode(matrix, rows, frame, right=side) for side in (False, True))
    excess = uppers_of(left, right)[:PANEL] - unit @ unit.T
    assert (excess >= 0).all()
    assert (excess <= 2 * np.add.outer(left.radius[:PANEL], right.radius[:PANEL])).all()
    return excess


def uppers_with(name):
    def uppers_of(left, right):
        layout, out = left.layout, np.empty((PANEL + STRIP, PANEL), np.float32)
        strip, _ = strip_of(name, layout.fine)
        for top in range(0, PANEL, STRIP):
            arrays = left.codes[top], left.terms[top], right.codes, right.terms
            counts = layout.steps, layout.chunk, START + layout.chunks, left.terms.shape[1]
            strip(*(array.ctypes.data for array in arrays), *counts, out[top].ctypes.data)
        return out

    return uppers_of


def extremes(size):
    """Rows that drive products and sums to their limits: equal magnitudes, in one sum or in all."""
    places = np.arange(size)
    supports = [places < n for n in (1, 2, 3, 4, 8, 16, 50, size)]
    supports += [(places % 4 < 2) & (places < n) for n in (6, 8, 10, 26, 56, 112, size)]
    supports.append(places >= size - 2)
    signs = [1, -1, (-1) ** places, -((-1) ** (places // 2))]
    return reference.unit([support * sign for support in supports for sign in signs])


@pytest.mark.parametrize("fine", [False, True])
@pytest.mark.parametrize("name", SETS)
def test_bounds_enclose_every_cosine(name, fine):
    if fine and not SETS[name].int16:
        pytest.skip("float32 takes its place")
    for size in (1, 2, 3, 5, 17, 53, 112, 113, 300, 1024, 40160):
        spaces = [reference.unit(awkward(kind, PANEL, size, size)) for kind in KINDS]
        for unit in [*spaces, extremes(size)]:
            plain = frames.plain_frame(unit.astype("f"), np.arange(PANEL), SETS[name].packing)
            # A mean on the far side gives the rows their greatest norm, 2.
            for mean in (plain.mean, 0 * plain.mean, -unit[0].astype("f")):
                frame = plain._replace(mean=mean)
                assert_enclosed(unit, codes.fine_frame(frame) if fine else frame, uppers_with(name))


@pytest.mark.parametrize("name", SETS)
def test_bounds_are_tight(name):
    unit = reference.unit(awkward("random", PANEL, 300, 0))
    frame = frames.plain_frame(unit.astype("f"), np.arange(PANEL), SETS[name].packing)
    assert assert_enclosed(unit, frame, uppers_with(name)).max() < 0.045


@pytest.mark.parametrize("spread", [0.1, 1e-3, 1e-6])
@pytest.mark.parametrize("size", [3, 50, 768])
def test_fine_bounds_shrink_with_the_cone_that_holds_the_rows(size, spread):
    random = np.random.default_rng(size)
    vectors = random.standard_normal(size) + spread * random.standard_normal((PANEL, size))
    unit = reference.unit(vectors)
    plain = frames.plain_frame(unit.astype("f"), np.arange(PANEL), SETS["avx2"].packing)
    excess = assert_enclosed(unit, codes.fine_frame(plain), uppers_with("avx2"))
    assert excess.max() < 5e-6 + 3e-4 * spread


@pytest.mark.parametrize("limit", ["largest", "norm"])
def test_the_extremes_would_catch_codes_that_are_too_large(limit):
    packing = SETS["avx2"].packing
    if limit == "largest":
        packing = packing._replace(largest=92, offset=92)
    frame = frames.Frame(packing, np.zeros(104, np.float32), 100.0)
    source = codes.round_rows if limit == "largest" else overfilling
    with patch.object(codes, "round_rows", source), pytest.raises(AssertionError):
        assert_enclosed(extremes(104), frame, uppers_with("avx2"))


def overfilling(matrix, rows, mean, balance, packing, *rest, honest=codes.round_rows):
    """Codes of the usual range, with no care for the norm of a 16-bit sum."""
    honest(matrix, rows, mean, balance, packing._replace(narrow=False), *rest)


@pytest.mark.parametrize(
    ("name", "triple", "cpu", "mnemonics"),
    [
        ("vnni", "x86_64", "icelake-server", ["vpdpbusd", "vpdpwssd"]),
        ("zen5", "x86_64", "znver5", ["vpdpbusd", "vpdpwssd"]),
        ("avx-vnni", "x86_64", "alderlake", ["vpdpbusd", "vpdpwssd"]),
        ("avx512", "x86_64", "skylake-avx512", ["vpmaddubsw", "vpmaddwd"]),
        ("avx2", "x86_64", "haswell", ["vpmaddubsw", "vpmaddwd"]),
        ("sdot", "aarch64", "neoverse-n1", ["sdot"]),
    ],
)
def test_each_product_compiles_for_its_cpu(name, triple, cpu, mnemonics):
    try:
        machine = machine_of(f"{triple}-unknown-linux-gnu", cpu)
    except RuntimeError:
        pytest.skip(f"this LLVM has no {triple}")
    for fine, mnemonic in enumerate(mnemonics):
        assert mnemonic in machine.emit_assembly(module_of(SETS[name], bool(fine)))


ARM_PROGRAM = """
.data
codes: .incbin "0"
terms: .incbin "1"
panel: .incbin "2"
panel_terms: .incbin "3"
out: .zero 1536
.text
.global _start
_start:
    ldr x0, =codes; ldr x1, =terms; ldr x2, =panel; ldr x3, =panel_terms
    mov x4, {steps}; mov x5, {steps}; mov x6, 3; mov x7, 3
    ldr x9, =out; str x9, [sp, -16]!; bl int8_strip
    mov x0, 1; ldr x1, =out; mov x2, 1536; mov x8, 64; svc 0  // write the bounds
    mov x0, 0; mov x8, 93; svc 0  // exit
"""
ARM_TOOLS = ["aarch64-linux-gnu-as", "aarch64-linux-gnu-ld", "qemu-aarch64-static"]


@pytest.mark.skipif(not all(map(shutil.which, ARM_TOOLS)), reason="needs QEMU and Arm's binutils")
def test_arms_real_instruction_gives_the_emulated_bits(tmp_path):
    machine = machine_of("aarch64-unknown-linux-gnu", "neoverse-n1")
    (tmp_path / "strip.o").write_bytes(machine.emit_object(module_of(SETS["sdot"], False)))
    for unit in (extremes(300), reference.unit(awkward("random", PANEL, 53, 0))):
        matrix, rows = frozen(unit, np.float32), np.arange(PANEL)
        frame = frames.plain_frame(matrix, rows, SETS["sdot"].packing)
        left, right = (codes.encode(matrix, rows, frame, right=side) for side in (False, True))
        expected = uppers_with("sdot")(left, right)[:STRIP]
        for number, array in enumerate([left.codes, left.terms, right.codes, right.terms]):
            array.tofile(tmp_path / str(number))
        (tmp_path / "main.s").write_text(ARM_PROGRAM.format(steps=left.layout.steps))
        assembler, linker, qemu = ARM_TOOLS
        subprocess.run([assembler, "main.s", "-o", "main.o"], cwd=tmp_path, check=True)
        subprocess.run([linker, "main.o", "strip.o"], cwd=tmp_path, check=True)
        found = subprocess.check_output([qemu, tmp_path / "a.out"])
        np.testing.assert_array_equal(np.frombuffer(found, np.float32), expected.ravel())


@pytest.mark.parametrize(
    ("cpu", "features", "name"),
    [
        ("znver5", "+avx2,+avxvnni,+avx512bw,+avx512vnni", "zen5"),
        ("znver4", "+avx2,-avxvnni,+avx512bw,+avx512vnni", "vnni"),
        ("alderlake", "+avx2,+avxvnni,-avx512bw", "avx-vnni"),
        ("znver3", "+avx2,-avxvnni,-avx512vnni", "avx2"),
        ("apple-m2", "", "sdot"),
        ("sandybridge", "+avx,-avx2", None),
    ],
)
def test_a_cpu_gets_its_best_instructions(cpu, features, name):
    assert instructions.best_for(cpu, features) == SETS.get(name)


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("kind", KINDS)
def test_bounds_hold_in_turned_frames(kind, name, monkeypatch):
    for size, decay in [(4, 0.1), (20, 1), (32, 0.3), (53, 0.7), (300, 0.98)]:
        monkeypatch.setattr(frames, "_best_head", lambda *given, head=size * 2 // 3: head)
        unit = reference.unit(awkward(kind, PANEL, size, 0) * decay ** np.arange(size))
        matrix, rows = unit.astype("f"), np.arange(PANEL)
        plain = frames.plain_frame(matrix, rows, SETS[name].packing)
        for frame in frames.turned_frames(matrix, rows, plain, frames.Workload(10**6, 5)):
            assert_enclosed(unit, frame, uppers_with(name))


@native
def test_the_frame_follows_the_data():
    random, rows = np.random.default_rng(0), np.arange(4000)

    def ladder(weights):
        unit = reference.unit(random.standard_normal((len(rows), 160)) * weights).astype("f")
        return screen.ladder_for(unit, rows, frames.Workload(100_000, 5))

    assert screen.int8_works()
    assert ladder(1)[0].axes is None
    assert ladder(0.95 ** np.arange(160))[0].coded <= 112
    assert ladder(np.where(np.arange(160) < 2, 100, 1))[0].floats == 2


def test_a_saturating_product_turns_int8_off(monkeypatch):
    honest = screen.all_bounds
    monkeypatch.setattr(screen, "all_bounds", lambda *factors: honest(*factors) / 2)
    assert not screen.int8_works.__wrapped__()
