"""Ends a guard that hangs, which lets the call through. Claude Code would wait for hours, since it may be a hold."""

import faulthandler
import signal
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

PATIENCE_SECONDS = 15
_STANDARD_ERROR = 2

_patience = [0]  # These are the seconds of each block that has been entered, the innermost last.


def armed() -> AbstractContextManager[None]:
    return _alarm_in(PATIENCE_SECONDS)


def suspended() -> AbstractContextManager[None]:
    return _alarm_in(0)


@contextmanager
def _alarm_in(seconds: int) -> Iterator[None]:
    before = _patience[-1]
    _patience.append(seconds)
    _set_alarm(seconds)
    try:
        yield
    finally:
        _patience.pop()
        _set_alarm(before)


def _set_alarm(seconds: int) -> None:
    """End this process after so long, or never if that is 0."""
    if hasattr(signal, "alarm"):
        signal.alarm(seconds)
    elif seconds:
        # Windows has no alarm. This watchdog is a thread, which is unsafe only on the systems where the guard forks.
        faulthandler.dump_traceback_later(seconds, exit=True, file=_STANDARD_ERROR)
    else:
        faulthandler.cancel_dump_traceback_later()
