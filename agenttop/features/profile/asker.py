"""Warns Claude, when it runs `agenttop profile` itself, that it is looking at its own unfinished session."""

from __future__ import annotations

import os

from agenttop.claude.layout import session_id
from agenttop.claude.plugins import SESSION_VARIABLE
from agenttop.model.session import Session
from agenttop.sessions.project import newest_of
from agenttop.sessions.repository import SessionRepository


def note_for_asker(repository: SessionRepository, shown: Session) -> str | None:
    """Return a note that names the session before, if the one shown is the one that runs this command."""
    if shown.id != os.environ.get(SESSION_VARIABLE):
        return None
    note = f"the session shown, {shown.id[:8]}, is the one that is asking."
    others = {path: at for path, at in repository.project().last_times().items() if session_id(path) != shown.id}
    if before := newest_of(others):
        return f"{note} For the one before it, run `agenttop profile {session_id(before)[:8]}`"
    return f"{note} The project has no other"
