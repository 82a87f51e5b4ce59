"""Python's search for cycles of garbage, in the processes that are ours alone."""

import atexit
import gc


def collect_rarely() -> None:
    """By default it starts after every 700 new objects, and a word list makes a million."""
    gc.set_threshold(200_000, 20, 20)
    skip_at_exit()


def skip_at_exit() -> None:
    """With Numba and pandas loaded, that last search takes a quarter of a second."""
    atexit.register(gc.freeze)
