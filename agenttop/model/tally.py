"""This module adds up the counts and the spend of any group of agents."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import Protocol

from agenttop.model.agent import CLAUDE_CODES_OWN, Agent, Status
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.usage import Request, Spend

BURN_WINDOW_SECONDS = 120
_YOUNGEST_SECONDS = 15  # A younger session has no burn rate.
_URGENCY = {status: rank for rank, status in enumerate(Status)}


class Counted(Protocol):
    """A tally can count anything that has a status and a spend of its own."""

    @property
    def status(self) -> Status: ...
    @property
    def own(self) -> Spend: ...


class Tally(Record, frozen=True):
    """A tally says how many agents of a group have each status, and what the group spent."""

    statuses: tuple[tuple[Status, int], ...] = ()  # The most urgent first.
    spend: Spend = Spend()

    @property
    def agents(self) -> int:
        return sum(count for _, count in self.statuses)

    @property
    def refused(self) -> int:
        return dict(self.statuses).get(Status.REFUSED, 0)

    @classmethod
    def of(cls, agents: Collection[Counted]) -> Tally:
        return cls._from(Counter([agent.status for agent in agents]), [agent.own for agent in agents])

    @classmethod
    def of_spawns(cls, agents: Collection[Agent]) -> Tally:
        """Count only real spawns. Claude Code's own agents, and those that a branch inherits, add just their spend."""
        spawns = [agent for agent in agents if agent.kind not in CLAUDE_CODES_OWN and not agent.inherited]
        return cls._from(Counter([agent.status for agent in spawns]), [agent.own for agent in agents])

    @classmethod
    def sum(cls, parts: Collection[Tally]) -> Tally:
        counts = sum((Counter(dict(part.statuses)) for part in parts), Counter[Status]())
        return cls._from(counts, [part.spend for part in parts])

    @classmethod
    def _from(cls, counts: Counter[Status], spends: list[Spend]) -> Tally:
        statuses = tuple((status, counts[status]) for status in _URGENCY if status in counts)
        return cls(statuses=statuses, spend=Spend.sum(spends))


def by_depth(session: Session) -> dict[int, list[Agent]]:
    levels: dict[int, list[Agent]] = {}
    for agent in session.agents.values():
        levels.setdefault(agent.depth, []).append(agent)
    return levels


def worst(statuses: Collection[Status]) -> Status:
    """Return the status that most needs attention."""
    return min(statuses, key=_URGENCY.__getitem__)


def burn_rate(session: Session, now: float) -> float:
    """Return dollars a minute over the last two, or over a younger session. It is 0 while it is too early to say."""
    age = now - (session.main.started or now)
    window = min(BURN_WINDOW_SECONDS, age)
    if window < _YOUNGEST_SECONDS:
        return 0.0
    spent = sum(request.cost or 0.0 for request in _requests_after(session, now - window))
    return spent * 60 / window


def _requests_after(session: Session, start: float) -> Iterator[Request]:
    for agent in session.agents.values():
        if (agent.work.last_at or 0) > start:  # This spares unpacking the requests of agents that ended long ago.
            yield from takewhile(lambda request: request.at > start, reversed(agent.work.requests))
