"""Marks the agents that are held right now, of which no transcript tells.

The process that holds an agent renews its mark, so the mark of one that was killed soon counts for nothing.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from agenttop.control.state.folder import name_for, names_in, read, write

RENEWAL_SECONDS = 5
_FRESH_SECONDS = 3 * RENEWAL_SECONDS


class Hold(NamedTuple):
    """A hold says that an agent waits, since when, and why."""

    agent: str
    since: float
    ordered: str  # The agent whose pause holds it. It is empty if the five-hour limit does.


def mark(state: str, session: str, hold: Hold) -> None:
    """Leave or renew this process's mark. This raises OSError."""
    write(_own_path(state, session), json.dumps(hold).encode())


def renew(state: str, session: str) -> None:
    """Keep this process's mark fresh. This raises OSError, as when the mark has gone."""
    os.utime(_own_path(state, session))


def unmark(state: str, session: str) -> None:
    with suppress(OSError):
        os.unlink(_own_path(state, session))


def held_in(state: str | None, session: str, now: float) -> dict[str, Hold]:
    """Return the session's holds by agent. An agent with several calls held has the earliest."""
    if not state:
        return {}
    found = []
    for name in names_in(folder(state, session)):
        path = os.path.join(folder(state, session), name)
        with suppress(OSError, ValueError, TypeError):
            if now - os.path.getmtime(path) < _FRESH_SECONDS:
                found.append(Hold(*json.loads(read(path))))
            else:
                os.unlink(path)
    return {hold.agent: hold for hold in sorted(found, reverse=True)}


def is_news(state: str, session: str, held: Iterable[Hold]) -> bool:
    """Return whether any of these holds began since the last time that this was true."""
    path = os.path.join(state, "sessions", f"{name_for(session)}.held")
    latest = max(hold.since for hold in held)
    with suppress(ValueError):
        if latest <= float(read(path)):
            return False
    with suppress(OSError):
        write(path, str(latest).encode())
    return True


def folder(state: str, session: str) -> str:
    return os.path.join(state, "holds", name_for(session))


def _own_path(state: str, session: str) -> str:
    return os.path.join(folder(state, session), str(os.getpid()))
