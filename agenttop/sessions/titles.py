"""Decides what a session is called in a list."""

from __future__ import annotations

import os

from msgspec.structs import replace

from agenttop.model.session import Session
from agenttop.sessions.bodies import read_excerpt


def with_title(session: Session) -> Session:
    """Return the session with its title read from the transcript, or with the reason why it has none."""
    title: str = read_excerpt(session.title_ref) if session.title_ref else ""
    if not title:
        title = "(no prompt)" if os.path.exists(session.path) else "(only its subagents are on disk)"
    return replace(session, title=title)
