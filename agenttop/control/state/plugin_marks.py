"""Marks the sessions in which the plugin runs. The plugin renews its mark for as long as it watches the orders."""

from __future__ import annotations

import os
from contextlib import suppress

from agenttop.control.state.folder import name_for, read, sweep, write

RENEWAL_SECONDS = 5
_FRESH_SECONDS = 3 * RENEWAL_SECONDS


def folder(state: str) -> str:
    return os.path.join(state, "plugin")


def mark_path(state: str, session: str) -> str:
    return os.path.join(folder(state), f"{name_for(session)}.seen")


def fault_path(state: str, session: str) -> str:
    return os.path.join(folder(state), f"{name_for(session)}.fault")


def begin(state: str, session: str) -> None:
    """Make the folder for a session's marks, and forget the fault of its last process. This raises OSError."""
    write(fault_path(state, session), b"")
    with suppress(FileNotFoundError):  # Another session may be sweeping too.
        sweep(folder(state))


def marked_at(state: str, session: str) -> float | None:
    """Return when the plugin last watched the orders in this session, or None if it never has."""
    try:
        return os.path.getmtime(mark_path(state, session))
    except OSError:
        return None


def is_watching(state: str | None, session: str, now: float) -> bool:
    """Return whether the plugin would carry out an order in this session now."""
    at = marked_at(state, session) if state else None
    return at is not None and now - at < _FRESH_SECONDS


def fault_in(state: str, session: str) -> str:
    """Return the last thing that went wrong for the plugin in this session. It is empty if nothing has."""
    return read(fault_path(state, session)).decode(errors="replace")
