"""Progress of long stages: a bar with an estimate on a terminal, plain lines in a log."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TextIO, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
QUIET_SECONDS = 2.0
LINE_SECONDS = 10.0

terminal: TextIO | None = None
"""Where messages and bars go in a workflow's job, whose standard error is its log."""


def say(message: str) -> None:
    """Tell the user something that they should see, also when the job writes to a log."""
    print(message, file=sys.stderr)
    if terminal:
        tqdm.write(message, file=terminal)


def log(message: str) -> None:
    """A detail for the job's log alone. Outside the workflow, that is standard error."""
    print(message, file=sys.stderr)


@contextmanager
def meter(label: str, total: float | None, unit: str = "") -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount just done. Short stages show nothing."""
    screen = terminal or sys.stderr
    start = last = time.monotonic()
    done = 0.0
    with ExitStack() as stack:
        bar = None
        if screen.isatty() and os.environ.get("TERM") != "dumb":
            shape = None if unit else "{l_bar}{bar}| {elapsed}, {remaining} left"
            bar = tqdm(
                desc=label,
                total=total,
                unit=unit,
                unit_scale=True,
                bar_format=shape,
                file=screen,
                delay=QUIET_SECONDS,
                leave=False,
            )
            stack.enter_context(bar)

        def advance(amount: float) -> None:
            nonlocal done, last
            done += amount
            if bar is not None:
                bar.update(amount)
            now = time.monotonic()
            if now - last >= LINE_SECONDS and done and not sys.stderr.isatty():
                last = now
                state = f"{tqdm.format_sizeof(done)}{unit}"
                if total:
                    state = (
                        f"{done / total:.0%}, about {(now - start) * (total / done - 1):.0f} s left"
                    )
                print(f"{label}: {state}", file=sys.stderr)

        yield advance


def counted(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    with meter(label, total) as advance:
        for item in items:
            yield item
            advance(1)
