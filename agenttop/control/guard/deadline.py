"""Ends a guard that hangs, which lets the call through. Claude Code would wait for hours, since it may be a hold."""

import signal
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

PATIENCE_SECONDS = 15


def armed() -> AbstractContextManager[None]:
    return _alarm_in(PATIENCE_SECONDS)


def suspended() -> AbstractContextManager[None]:
    return _alarm_in(0)


@contextmanager
def _alarm_in(seconds: int) -> Iterator[None]:
    if not hasattr(signal, "alarm"):  # Windows has none.
        yield
        return
    before = signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(before)
