"""Spend across sessions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, tzinfo
from functools import cache

from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.model.usage import Request, Spend

GROUPINGS = ("type", "model", "depth", "session", "project", "day")
_QUARTER_HOUR = 900  # Every time zone's midnight falls on one.
_NOT_ON_DISK = Spend(lower_bound=True)

Key = str | int


def usage_by(
    sessions: Iterable[Session], by: str, since: float, zone: tzinfo | None, root_of: Callable[[str | None], str] = str
) -> dict[Key, Spend]:
    """Days and depths in order, the rest with the costliest first."""
    day: Callable[[float], str] = cache(lambda n: datetime.fromtimestamp(n * _QUARTER_HOUR, zone).date().isoformat())

    def parts(session: Session, agent: Agent) -> Iterator[tuple[Key, Spend]]:
        key = agent.depth if by == "depth" else session.id if by == "session" else agent.type or "unknown"
        key = root_of(session.cwd) if by == "project" else key
        if not since and by not in ("model", "day"):
            yield from [(key, agent.own)] * bool(agent.work.models or agent.own.lower_bound)
            return

        def key_of(model: str, at: float) -> Key:
            return model if by == "model" else day(at // _QUARTER_HOUR) if by == "day" else key

        groups: dict[Key, list[Request]] = {}
        for request in agent.work.requests:
            if request.at >= since:
                groups.setdefault(key_of(request.model, request.at), []).append(request)
        yield from ((place, Spend.of(requests)) for place, requests in groups.items())
        lacks_a_file = agent.own.lower_bound and not any(request.lower_bound for request in agent.work.requests)
        if lacks_a_file and (agent.started or 0) >= since:
            yield key_of("unknown", agent.started or 0), _NOT_ON_DISK

    spends: dict[Key, list[Spend]] = {}
    for session in sessions:
        for agent in session.agents.values():
            for key, spend in () if agent.inherited else parts(session, agent):
                spends.setdefault(key, []).append(spend)
    rows = [(key, Spend.sum(spends[key])) for key in sorted(spends)]
    return dict(rows if by in ("day", "depth") else sorted(rows, key=lambda row: -row[1].priced))
