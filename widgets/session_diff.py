"""This module finds what differs between two states of a session, with one comparison for each agent."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import compress
from operator import attrgetter, is_not

from agenttop.model.agent import Agent
from agenttop.model.session import Session

_place_in_tree = attrgetter("id", "parent", "depth", "kind", "description", "children")


def changed_in_place(before: Session, session: Session) -> list[Agent] | None:
    """Return the agents that have changed, or None if one has come, gone, moved or been renamed."""
    old_agents = before.agents.values()
    new_agents = session.agents.values()
    if len(old_agents) != len(new_agents):
        return None
    # An unchanged agent is the same object. This runs over every agent on every frame, so the loops are left to C.
    differs = list(map(is_not, old_agents, new_agents))
    changed = list(compress(new_agents, differs))
    for old, new in zip(compress(old_agents, differs), changed, strict=True):
        if _place_in_tree(old) != _place_in_tree(new):
            return None
    return changed


def with_ancestors(session: Session, keys: Iterable[str]) -> set[str]:
    """Return the ids of these agents and of all the agents above them."""
    found: set[str] = set()
    for key in keys:
        current: str | None = key
        while current and current in session.agents and current not in found:
            found.add(current)
            current = session.agents[current].parent
    return found
