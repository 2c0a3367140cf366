"""Adds up spend across sessions, in one row for each type, model, depth, session, project or period."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta, tzinfo
from functools import cache
from typing import NamedTuple

from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.model.usage import Request, Spend

PERIODS = ("day", "week", "month")
GROUPINGS = ("type", "model", "depth", "session", "project", *PERIODS)
_QUARTER_HOUR = 900  # Every time zone's midnight falls on one.
_NOT_ON_DISK = Spend(lower_bound=True)

Key = str | int
Keys = tuple[Key, ...]  # A row has one key for each grouping.


class UsageQuery(NamedTuple):
    """A question says what a row is, and which time counts: from `since`, up to but without `until`."""

    by: tuple[str, ...]
    since: float = 0
    until: float = math.inf
    zone: tzinfo | None = None

    @property
    def is_limited(self) -> bool:
        return self.since > 0 or self.until < math.inf


def usage_by(sessions: Iterable[Session], by: str, since: float, zone: tzinfo | None) -> dict[Key, Spend]:
    """Return the spend of each row of one grouping."""
    grouping = Grouping(UsageQuery((by,), since, zone=zone))
    spends: dict[Key, list[Spend]] = {}
    for session in sessions:
        for agent in session.agents.values():
            for (key,), spend in grouping.shares(session, agent):
                spends.setdefault(key, []).append(spend)
    return {key: Spend.sum(spends[key]) for key in sorted(spends)}


class Grouping:
    """A grouping says which rows an agent's spend belongs to. A project's key is the folder where a session began."""

    def __init__(self, question: UsageQuery) -> None:
        self._question = question
        self._is_dated = any(by in PERIODS for by in question.by)
        self._goes_by_request = question.is_limited or self._is_dated or "model" in question.by
        self._period_of = cache(self._period_of_quarter_hour)  # To format a date for every request would be slow.

    def shares(self, session: Session, agent: Agent) -> Iterator[tuple[Keys, Spend]]:
        """Yield each row that the agent has spent in, with what it spent there."""
        if agent.inherited:
            return
        if self._goes_by_request:
            yield from self._shares_by_request(session, agent)
        elif agent.work.models or agent.own.lower_bound:
            yield self._keys(session, agent, "", 0), agent.own  # The total spares unpacking the requests.

    def _shares_by_request(self, session: Session, agent: Agent) -> Iterator[tuple[Keys, Spend]]:
        since = self._question.since
        until = self._question.until
        groups: dict[tuple[str, float], list[Request]] = {}
        for request in agent.work.requests:
            if since <= request.at < until:
                quarter_hour = request.at // _QUARTER_HOUR if self._is_dated else 0
                groups.setdefault((request.model, quarter_hour), []).append(request)
        for (model, quarter_hour), requests in groups.items():
            yield self._keys(session, agent, model, quarter_hour), Spend.of(requests)

        lacks_a_file = agent.own.lower_bound and not any(request.lower_bound for request in agent.work.requests)
        started = agent.started or session.last_at or 0
        if lacks_a_file and since <= started < until:
            yield self._keys(session, agent, "unknown", started // _QUARTER_HOUR), _NOT_ON_DISK

    def _keys(self, session: Session, agent: Agent, model: str, quarter_hour: float) -> Keys:
        return tuple([self._key(by, session, agent, model, quarter_hour) for by in self._question.by])

    def _key(self, by: str, session: Session, agent: Agent, model: str, quarter_hour: float) -> Key:
        match by:
            case "type":
                return agent.type or "unknown"
            case "model":
                return model
            case "depth":
                return agent.depth
            case "session":
                return session.id
            case "project":
                return session.cwd or ""
            case _:
                return self._period_of(by, quarter_hour)

    def _period_of_quarter_hour(self, period: str, number: float) -> str:
        return period_of(period, datetime.fromtimestamp(number * _QUARTER_HOUR, self._question.zone).date())


def period_of(period: str, day: date) -> str:
    """Name a month as in 2026-12, a day as in 2026-12-01, and a week by its Monday."""
    if period == "month":
        return day.isoformat()[:7]
    if period == "week":
        day -= timedelta(days=day.weekday())
    return day.isoformat()
