"""What differs between two states of a session, found at the cost of one comparison an agent."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import compress
from operator import attrgetter, is_not

from agenttop.model.agent import Agent
from agenttop.model.session import Session

_place = attrgetter("id", "parent", "depth", "kind", "description", "children")


def changed_in_place(before: Session, session: Session) -> list[Agent] | None:
    """The agents that are new objects. None if one has come, gone, moved or been renamed."""
    old, new = before.agents.values(), session.agents.values()
    if len(old) != len(new):
        return None
    differs = list(map(is_not, old, new))
    changed = list(compress(new, differs))
    return changed if list(map(_place, compress(old, differs))) == list(map(_place, changed)) else None


def with_ancestors(session: Session, keys: Iterable[str], alone: bool = False) -> set[str]:
    kept: set[str] = set()
    for key in keys:
        above: str | None = key
        while above and above in session.agents and above not in kept:
            kept.add(above)
            above = None if alone else session.agents[above].parent
    return kept
