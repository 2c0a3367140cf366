"""Sessions as rows of a list: known at a glance first, and in full once they have been read."""

from __future__ import annotations

import os
from collections.abc import Iterator

from msgspec.structs import replace

from agenttop.claude.layout import session_id
from agenttop.library.bodies import read_excerpt
from agenttop.library.history import as_history, each_alone, find_sessions
from agenttop.library.sessions import Library
from agenttop.model.session import Session


def titled(session: Session) -> Session:
    lack = "(no prompt)" if os.path.exists(session.path) else "(only its subagents are on disk)"
    return replace(session, title=(read_excerpt(session.title_ref) if session.title_ref else "") or lack)


def listings(library: Library, everywhere: bool) -> Iterator[dict[str, Session]]:
    """The list again and again, by path, each time with more figures in it."""
    sessions, heads = find_sessions(library, everywhere), library.heads
    rows = {
        path: Session(id=session_id(path), path=path, cwd=heads.of(path).cwd, last_at=heads.last_at(path))
        for path in sessions
    }
    yield rows
    for session in each_alone(library, dict(sorted(sessions.items(), key=lambda pair: -(rows[pair[0]].last_at or 0)))):
        rows[session.path] = titled(session)
        yield rows
    yield {session.path: titled(session) for session in as_history(library, sessions, rows.values())}
