"""Keeping BLAS on one thread.

Our own threads split the work. BLAS threads on top of them would overrun the job's CPUs, and
would make the last digits of a fitted model depend on the machine's size.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

_lock = threading.Lock()
_limits = ExitStack()
_users = 0


@contextmanager
def single_threaded() -> Iterator[None]:
    """The limit is process-wide, so it is lifted only when the last caller leaves."""
    global _users
    with _lock:
        if not _users:
            import scipy.linalg  # noqa: F401  (its own BLAS must be loaded to be limited)

            _limits.enter_context(threadpool_limits(1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limits.close()
