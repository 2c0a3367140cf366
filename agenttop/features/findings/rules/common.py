"""What the rules about a run share: their input, and one finding for one cause."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from agenttop.cost.prices import Prices
from agenttop.model.agent import Agent
from agenttop.model.finding import RULES, Finding
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.text import Texts
from agenttop.model.types import AgentType, Catalog, DepthLimit

Cause = TypeVar("Cause", bound=Hashable)


class RuleInput(Record, frozen=True, kw_only=True):
    session: Session
    catalog: Catalog
    limit: DepthLimit
    prices: Prices
    now: float
    texts: Texts
    subagents: Sequence[Agent]  # Those that ran.
    families: Sequence[tuple[Agent, Sequence[Agent]]]  # Each parent, with its children that ran.

    def definition(self, agent: Agent) -> AgentType | None:
        return self.catalog.find(agent.type) if agent.type and agent.type != "main" else None

    def parent(self, agent: Agent) -> Agent:
        return self.session.agents[agent.parent or agent.id]


def finding(rule: str, agents: Sequence[Agent], message: str, fix: str) -> Finding:
    """It stands on the first agent, and names the others."""
    others = tuple(agent.id for agent in agents[1:])
    return Finding(
        rule=rule, severity=RULES[rule].severity, message=message, fix=fix, agent=agents[0].id, others=others
    )


def by_cause(agents: Iterable[Agent], cause: Callable[[Agent], Cause | None]) -> dict[Cause, list[Agent]]:
    groups: dict[Cause, list[Agent]] = {}
    for agent in agents:
        if (key := cause(agent)) is not None:
            groups.setdefault(key, []).append(agent)
    return groups


def and_others(agents: Sequence[object]) -> str:
    more = len(agents) - 1
    return f" The same goes for {more} other agent{'s' * (more > 1)}." if more else ""
