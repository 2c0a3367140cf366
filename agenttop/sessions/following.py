"""What the threads that follow sessions share: one follows the session on show, and one the board."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agenttop.sessions.watcher import Watcher

STOP_WAIT_SECONDS = 0.5  # Quitting waits for this long at most for a thread to save what it has read.
_MOST_FAILURE_CHARACTERS = 200


def open_watcher(on_change: Callable[[str], None]) -> closing[Watcher]:
    """Start a watcher for a `with` block. watchdog is imported only now, to keep it off the first paint."""
    from agenttop.sessions.watcher import Watcher

    return closing(Watcher(on_change))


def describe_failure(error: Exception) -> str:
    """Return what the screen says of an error that has stopped a thread."""
    return f"{type(error).__name__}: {str(error)[:_MOST_FAILURE_CHARACTERS]}"
