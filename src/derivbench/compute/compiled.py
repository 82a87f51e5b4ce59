"""Numba compilation, cached across runs."""

import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from platformdirs import user_cache_path

from derivbench.io import fingerprint, home


def kernel(function: Callable[..., Any]) -> Any:
    """Compile without the GIL and with IEEE arithmetic in the order written."""
    return _compile(function)


def allocation_free(function: Callable[..., Any]) -> Any:
    """A kernel that allocates nothing, and so can skip counting references in its inner loops."""
    return _compile(function, _nrt=False)


def inlined(function: Callable[..., Any]) -> Any:
    """A piece of other kernels, which would spend longer passing its arrays than running it."""
    return _compile(function, inline="always", _nrt=False)


def reordered(function: Callable[..., Any]) -> Any:
    """Like `kernel`, but sums may be vectorised. Only for values that feed a screen."""
    return _compile(function, fastmath=True)


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    options |= {"nogil": True, "error_model": "numpy"}
    # Numba notices edits only to a kernel's own file, so the folder's name covers the files that
    # it calls into.
    folder = _cache_folder(fingerprint.of_code(function.__module__.removeprefix("derivbench.")))
    if folder is None:
        return numba.njit(function, **options)
    config: Any = numba.config
    before, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        return numba.njit(function, cache=True, **options)
    finally:
        config.CACHE_DIR = before


@cache
def _cache_folder(name: str) -> Path | None:
    """The first that can be written. Without any, each process compiles for itself.

    Numba's files are pickles, so they stay out of the download cache, which people share.
    """
    for root in (_usual_root, _temporary_root):
        try:
            folder = root() / name
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return folder
    return None


def _usual_root() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("derivbench-kernels"))


def _temporary_root() -> Path:
    """For a read-only home folder. Loading a pickle runs code, so no one else may write here."""
    return home.private_temporary("derivbench-kernels")


def frozen(array: Any, dtype: type) -> np.ndarray:
    """A contiguous read-only view. Numba compiles once per array type, and files map read-only."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view(np.ndarray)
    view.flags.writeable = False
    return view


@intrinsic
def address(context: Any, array: Any, row: Any) -> Any:
    """Where `array[row]` starts. No bounds are checked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(builder.extract_value(view.strides, 0), arguments[1])
        return builder.add(builder.ptrtoint(view.data, offset.type), offset)

    return types.int64(array, types.int64), generate


@intrinsic
def copy_bytes(context: Any, target: Any, source: Any, count: Any) -> Any:
    """`memmove` between addresses. Numba's slice assignment copies value by value."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = (builder.inttoptr(place, cgutils.voidptr_t) for place in arguments[:2])
        cgutils.raw_memmove(builder, *places, arguments[2], 1)
        return context.get_dummy_value()

    return types.void(*[types.int64] * 3), generate


@intrinsic
def prefetch(context: Any, place: Any) -> Any:
    """Start loading the cache line at an address. Any address is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, flag = builder.inttoptr(arguments[0], cgutils.voidptr_t), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, flag(0), flag(2), flag(1)])  # to read, data, level 2
        return context.get_dummy_value()

    return types.void(types.int64), generate


@inlined
def fetch(matrix: np.ndarray, row: int) -> None:
    """Start loading a row that will be needed shortly."""
    for offset in range(0, matrix.strides[0] + 63, 64):
        prefetch(address(matrix, row) + offset)
