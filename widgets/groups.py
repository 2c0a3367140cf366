"""The rows of the agents' tree that stand for several agents."""

from __future__ import annotations

from typing import NamedTuple

from agenttop.model import tally
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.text import words

WARM_UPS = "group:warm-ups"


class Group(NamedTuple):
    name: str
    members: list[Agent]


def groups_of(session: Session, by_depth: bool) -> dict[str, Group]:
    """By row id."""
    if by_depth:
        levels = sorted(tally.by_depth(session).items())
        return {f"group:{depth}": Group(name=f"depth {depth}", members=level) for depth, level in levels}
    warm_ups = [agent for agent in session.children(session.main) if agent.kind == "warm-up"]
    return {WARM_UPS: Group(name=words.plural(len(warm_ups), "warm-up"), members=warm_ups)}
