"""Counts and spend over any group of agents."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from itertools import takewhile
from typing import Protocol

from agenttop.model.agent import CLAUDE_CODES_OWN, Agent, Status
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.usage import Spend

BURN_WINDOW_SECONDS = 120
_YOUNGEST_SECONDS = 15
_URGENCY = {status: rank for rank, status in enumerate(Status)}


class Counted(Protocol):
    @property
    def status(self) -> Status: ...
    @property
    def own(self) -> Spend: ...


class Tally(Record, frozen=True):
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
        """Claude Code's own agents, and those that a branch inherits, add to the spend but not to the counts."""
        spawns = [agent for agent in agents if agent.kind not in CLAUDE_CODES_OWN and not agent.inherited]
        return cls._from(Counter([agent.status for agent in spawns]), [agent.own for agent in agents])

    @classmethod
    def sum(cls, parts: Collection[Tally]) -> Tally:
        counts = sum((Counter(dict(part.statuses)) for part in parts), Counter[Status]())
        return cls._from(counts, [part.spend for part in parts])

    @classmethod
    def _from(cls, counts: Counter[Status], spends: list[Spend]) -> Tally:
        return cls(tuple((status, counts[status]) for status in _URGENCY if status in counts), Spend.sum(spends))


def by_depth(session: Session) -> dict[int, list[Agent]]:
    levels: dict[int, list[Agent]] = {}
    for agent in session.agents.values():
        levels.setdefault(agent.depth, []).append(agent)
    return levels


def worst(statuses: Collection[Status]) -> Status:
    return min(statuses, key=_URGENCY.__getitem__)


def burn_rate(session: Session, now: float) -> float:
    """Dollars a minute over the last two, or since the start of a younger session. 0 while it is too young to say."""
    window = min(BURN_WINDOW_SECONDS, now - (session.main.started or now))
    if window < _YOUNGEST_SECONDS:
        return 0.0
    recent = (
        request.cost or 0.0
        for agent in session.agents.values()
        if (agent.work.last_at or 0) > now - window
        for request in takewhile(lambda request: request.at > now - window, reversed(agent.work.requests))
    )
    return sum(recent) * 60 / window
