"""How many threads a job may use, and running work on them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from derivbench.config.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def available() -> int:
    """The CPUs that this process really has, after affinity masks and container quotas."""
    from joblib import cpu_count

    return min(cpu_count(), int(os.environ.get("SLURM_CPUS_PER_TASK", 1 << 20)))


def usable(threads: int | None) -> int:
    """The requested number of threads, or all, but never more than there are CPUs."""
    if threads is not None and threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    return 1 if threads == 1 else min(threads or available(), available())


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`, on threads, reading only a few items ahead so that memory stays bounded."""
    if threads == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        try:
            for item in items:
                running.append(pool.submit(work, item))
                if len(running) > 2 * threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def in_background(work: Callable[[Item], object], items: Iterable[Item], threads: int) -> None:
    """Work on one item after the other; given a second thread, while the next ones are made."""
    with ThreadPoolExecutor(1) as pool:
        running: deque[Future[object]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > (2 if threads > 1 else 0):
                running.popleft().result()
        for future in running:
            future.result()


def spans(total: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `range(total)`."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
