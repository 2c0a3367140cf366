"""Holds what the rules share: their input, and the means to make one finding for one cause."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from agenttop.claude.tools import LOOK_ONLY
from agenttop.cost.prices import Prices
from agenttop.model.agent import Agent
from agenttop.model.finding import RULES, Finding
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.shape import span
from agenttop.model.text import Texts
from agenttop.model.types import AgentType, Catalog, DepthLimit

Cause = TypeVar("Cause", bound=Hashable)


class Family(NamedTuple):
    """A family is a parent with those of its children that ran."""

    parent: Agent
    children: Sequence[Agent]


class RuleInput(Record, frozen=True, kw_only=True):
    """This is all that a rule may look at."""

    session: Session
    catalog: Catalog
    limit: DepthLimit
    prices: Prices
    now: float
    texts: Texts
    subagents: Sequence[Agent]  # Those that ran.
    families: Sequence[Family]

    def definition(self, agent: Agent) -> AgentType | None:
        return self.catalog.find(agent.type) if agent.type and agent.type != "main" else None

    def parent(self, agent: Agent) -> Agent:
        return self.session.agents[agent.parent or agent.id]


def finding(rule: str, agents: Sequence[Agent], message: str, fix: str) -> Finding:
    """Return a finding that stands on the first agent, and names the others."""
    others = tuple(agent.id for agent in agents[1:])
    return Finding(
        rule=rule, severity=RULES[rule].severity, message=message, fix=fix, agent=agents[0].id, others=others
    )


def as_note(found: Finding) -> Finding:
    """Return a warning as a note, for a case in which nothing is urgent."""
    return replace(found, severity="note")


def by_cause(agents: Iterable[Agent], cause: Callable[[Agent], Cause | None]) -> dict[Cause, list[Agent]]:
    """Group the agents by their cause, and leave out those for which that is None."""
    groups: dict[Cause, list[Agent]] = {}
    for agent in agents:
        if (key := cause(agent)) is not None:
            groups.setdefault(key, []).append(agent)
    return groups


def and_others(agents: Sequence[object]) -> str:
    """Return a sentence to append that counts all agents but the first. It is empty if there is only one."""
    more = len(agents) - 1
    if more == 0:
        return ""
    noun = "agents" if more > 1 else "agent"
    return f" The same goes for {more} other {noun}."


def changed_between(parent: Agent, children: Sequence[Agent]) -> bool:
    """Return whether the parent was told or did something between the first child and the last."""
    _, first_end = span(children[0])
    last_start, _ = span(children[-1])
    if first_end >= last_start:
        return False
    if any(first_end <= at < last_start for at in parent.work.message_times):
        return True
    spawns = {child.call_id for child in children}
    entries = parent.work.trail.entries
    calls = (entry for entry in entries if entry.kind == "call" and first_end <= entry.at < last_start)
    return any(call.call not in spawns and call.name not in LOOK_ONLY for call in calls)
