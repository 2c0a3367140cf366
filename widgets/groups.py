"""A group is a row of the agents' tree that stands for several agents."""

from __future__ import annotations

from typing import NamedTuple

from agenttop.model import tally
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.text import words

WARM_UPS = "group:warm-ups"


class AgentGroup(NamedTuple):
    """A group holds the agents of one depth, or the main agent's warm-ups."""

    name: str
    members: list[Agent]


def has_subagents(session: Session | None) -> bool:
    """Return whether there is any agent besides the main conversation and its warm-ups."""
    if session is None:
        return False
    return any(agent.parent is not None and agent.kind != "warm-up" for agent in session.agents.values())


def groups_of(session: Session, by_depth: bool) -> dict[str, AgentGroup]:
    """Return the session's groups, by the id of their rows."""
    if by_depth:
        levels = sorted(tally.by_depth(session).items())
        return {f"group:{depth}": AgentGroup(name=f"depth {depth}", members=level) for depth, level in levels}
    warm_ups = [agent for agent in session.children(session.main) if agent.kind == "warm-up"]
    return {WARM_UPS: AgentGroup(name=words.plural(len(warm_ups), "warm-up"), members=warm_ups)}
