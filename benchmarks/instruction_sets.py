"""Holding both sides of a comparison to one instruction set."""

import os
import subprocess
import sys

from derivbench.search._kernel.instructions import CHOSEN, SETS, target_cpu

# The oldest CPU with each set, OpenBLAS's kernels for it, and faiss's build.
_X86 = {
    "vnni": ("cascadelake", ["SkylakeX", "Haswell"], "avx512"),
    "avx-vnni": ("alderlake", ["Haswell"], "avx2"),
    "avx512": ("skylake-avx512", ["SkylakeX", "Haswell"], "avx512"),
    "avx2": ("haswell", ["Haswell"], "avx2"),
}
_PROBE = """
import faiss, numpy, time
rows = numpy.random.rand(8192, 300).astype("f")
start = time.perf_counter()
faiss.knn(rows, rows, 1, faiss.METRIC_INNER_PRODUCT)
print(time.perf_counter() - start)
"""


def present():
    """The names of the instruction sets that this machine has, the fastest first."""
    features = target_cpu()[1].split(",")
    names = [each.name for each in SETS if each == CHOSEN or f"+{each.feature}" in features]
    return names or ["float32"]


def environment_for(name):
    """With the OpenBLAS kernel that makes faiss fastest, as its wheel knows no recent CPUs."""
    free = {
        key: value for key, value in os.environ.items() if not key.startswith(("OPENBLAS_", "OMP_"))
    }
    if name not in _X86:
        return free
    cpu, kernels, faiss_build = _X86[name]
    choices = [{"OPENBLAS_CORETYPE": kernel} for kernel in kernels]
    if name == present()[0]:
        choices.append({})
    else:
        wanted = next(each for each in SETS if each.name == name)
        free |= {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": f"+{wanted.feature}"}
        free["FAISS_OPT_LEVEL"] = faiss_build
    return min((free | choice for choice in choices), key=_faiss_seconds)


def _faiss_seconds(environment):
    done = subprocess.run([sys.executable, "-c", _PROBE], env=environment, capture_output=True)
    return float(done.stdout) if done.returncode == 0 else float("inf")
