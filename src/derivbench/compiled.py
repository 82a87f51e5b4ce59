"""Numba compilation, cached across runs."""

import os
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from platformdirs import user_cache_path

from derivbench import fingerprint


def kernel(function: Callable[..., Any]) -> Any:
    """Compile without the GIL and with IEEE arithmetic in the order written."""
    return _compile(function)


def inlined(function: Callable[..., Any]) -> Any:
    """A piece of other kernels, which would spend longer passing its arrays than running it."""
    return _compile(function, inline="always")


def reordered(function: Callable[..., Any]) -> Any:
    """Like `kernel`, but sums may be vectorised. Only for values that feed a screen."""
    return _compile(function, fastmath=True)


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    # Numba notices edits only to a kernel's own file, so the folder's name covers the files that
    # it calls into. A folder of the user's also works when the install is read-only.
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("derivbench") / "kernels"
    code = fingerprint.of_code(function.__module__.removeprefix("derivbench."))
    config: Any = numba.config
    before, config.CACHE_DIR = config.CACHE_DIR, os.path.join(root, code)
    try:
        return numba.njit(function, cache=True, nogil=True, error_model="numpy", **options)
    finally:
        config.CACHE_DIR = before


def frozen(array: Any, dtype: type) -> np.ndarray:
    """A contiguous read-only view. Numba compiles once per array type, and files map read-only."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view(np.ndarray)
    view.flags.writeable = False
    return view
