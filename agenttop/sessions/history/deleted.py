"""Gives the board and the forecasts what only the history still knows. A fault in it leaves them the transcripts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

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


def deleted_requests(repository: SessionRepository, since: float) -> list[Request]:
    """Return the requests of all projects since then whose transcripts have been deleted."""
    requests = []
    for session, gone_agents in _recall_deleted(repository, since, everywhere):
        for agent in map(session.agents.__getitem__, gone_agents):
            requests += [request for request in agent.work.requests if request.at >= since]
    return requests


def not_held_by(sessions: Iterable[Session], requests: Sequence[Request]) -> list[Request]:
    """Return the requests of which none of these sessions has a copy, as a branch has of its deleted origin's."""
    if not requests:
        return []
    earliest = min(request.at for request in requests)
    recent = (session for session in sessions if (session.last_at or 0) >= earliest)
    held = {request.id for session in recent for agent in session.agents.values() for request in agent.work.requests}
    return [request for request in requests if request.id not in held]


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
        return recall(repository, history.file, numbers, scope)
    except HistoryFault as fault:
        history.fault = str(fault)
        return []
