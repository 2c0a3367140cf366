"""Adds up spend across sessions, in one row for each type, model, depth, session, project or day."""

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
    """Return each row's spend. Days and depths come in order, and other rows with the costliest first."""
    grouping = _Grouping(by, since, zone, root_of)
    spends: dict[Key, list[Spend]] = {}
    for session in sessions:
        for agent in session.agents.values():
            if agent.inherited:
                continue
            for key, spend in grouping.shares(session, agent):
                spends.setdefault(key, []).append(spend)
    rows = [(key, Spend.sum(spends[key])) for key in sorted(spends)]
    if by not in ("day", "depth"):
        rows.sort(key=lambda row: -row[1].priced)
    return dict(rows)


class _Grouping:
    """A grouping says which rows an agent's spend belongs to."""

    def __init__(self, by: str, since: float, zone: tzinfo | None, root_of: Callable[[str | None], str]) -> None:
        self._by = by
        self._since = since
        self._zone = zone
        self._root_of = root_of
        self._day_of = cache(self._day_of_quarter_hour)  # To format a date for every request would be slow.

    def shares(self, session: Session, agent: Agent) -> Iterator[tuple[Key, Spend]]:
        """Yield each row that the agent has spent in, with what it spent there."""
        agents_key = self._agents_key(session, agent)
        if self._since or self._by in ("model", "day"):
            yield from self._shares_by_request(agent, agents_key)
        elif agent.work.models or agent.own.lower_bound:
            yield agents_key, agent.own  # The total spares unpacking the requests.

    def _shares_by_request(self, agent: Agent, agents_key: Key) -> Iterator[tuple[Key, Spend]]:
        groups: dict[Key, list[Request]] = {}
        for request in agent.work.requests:
            if request.at >= self._since:
                key = self._requests_key(request.model, request.at, agents_key)
                groups.setdefault(key, []).append(request)
        for key, requests in groups.items():
            yield key, Spend.of(requests)

        lacks_a_file = agent.own.lower_bound and not any(request.lower_bound for request in agent.work.requests)
        started = agent.started or 0
        if lacks_a_file and started >= self._since:
            yield self._requests_key("unknown", started, agents_key), _NOT_ON_DISK

    def _agents_key(self, session: Session, agent: Agent) -> Key:
        if self._by == "depth":
            return agent.depth
        if self._by == "session":
            return session.id
        if self._by == "project":
            return self._root_of(session.cwd)
        return agent.type or "unknown"

    def _requests_key(self, model: str, at: float, agents_key: Key) -> Key:
        if self._by == "model":
            return model
        if self._by == "day":
            return self._day_of(at // _QUARTER_HOUR)
        return agents_key

    def _day_of_quarter_hour(self, number: float) -> str:
        return datetime.fromtimestamp(number * _QUARTER_HOUR, self._zone).date().isoformat()
