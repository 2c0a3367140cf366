"""Gives the board and the forecasts what only the history still knows. A fault in it leaves them the transcripts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agenttop.model.session import Session
from agenttop.model.usage import Request
from agenttop.sessions.branches import counted_once
from agenttop.sessions.history.file import HistoryFault
from agenttop.sessions.history.recall import Recalled, Scope, everywhere, recall
from agenttop.sessions.history.records import storable
from agenttop.sessions.repository import SessionRepository

_MOST_PAST_SESSIONS = 1000  # More would only make a forecast slower, and less like today's runs.


def with_deleted_sessions(repository: SessionRepository, present: Sequence[Session]) -> list[Session]:
    """Return the project's sessions that are `present`, and then those that have lost files, as they were kept."""
    recalled = _recall_deleted(repository, 0, repository.project().scope(), _MOST_PAST_SESSIONS)
    if not recalled:
        return list(present)
    kept = sorted((each.session for each in recalled), key=lambda session: -(session.last_at or 0))
    ids = {session.id for session in kept}
    whole = [session for session in present if storable(session.id) not in ids]
    return counted_once([*whole, *kept], repository.prices.of)


def deleted_requests(
    repository: SessionRepository, present: Sequence[Session], since: float
) -> Iterator[tuple[Session, list[Request]]]:
    """Yield sessions of all projects with their requests since then that no `present` session holds, even as a copy."""
    recalled = _recall_deleted(repository, since, everywhere)
    if not recalled:
        return
    recent = (session for session in present if (session.last_at or 0) >= since)
    held = {request.id for session in recent for request in _requests(session)}
    for session, _ in recalled:
        yield session, [request for request in _requests(session) if request.at >= since and request.id not in held]


def _requests(session: Session) -> list[Request]:
    return [request for agent in session.agents.values() for request in agent.work.requests]


def _recall_deleted(
    repository: SessionRepository, since: float, scope: Scope, most: int | None = None
) -> list[Recalled]:
    history = repository.history
    if history is None or history.fault:
        return []
    try:
        listed = history.file.on_disk()
        history.file.mark_gone(listed.keys() - map(storable, repository.locator.ids()))
        numbers = history.file.with_deleted_files(since, scope)[:most]
        return recall(repository, history.file, numbers, scope, at_hand={})
    except HistoryFault as fault:
        history.fault = str(fault)
        return []
