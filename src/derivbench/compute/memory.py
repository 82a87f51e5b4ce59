"""Arrays laid out for vector instructions."""

import numpy as np


def aligned(height: int, width: int, dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = height * width * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(height, width)
