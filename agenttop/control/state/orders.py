"""Keeps the user's orders to stop an agent and all below it. Each is a file."""

import json
import os
from typing import NamedTuple

from agenttop.control.state.folder import name_for, names_in, read, sweep, write


class Order(NamedTuple):
    """An order stops one agent of a session, and all below it."""

    session: str
    agent: str
    below: list[str]  # After /clear these go on in a session that does not know their parents.

    @property
    def how_to_lift(self) -> str:
        return f"That holds until they run `agenttop stop {self.agent} --lift`."

    def reaches(self, session: str, ancestry: list[str]) -> bool:
        """Return whether it stops an agent of that session. `ancestry` goes from that agent up to the main one."""
        if session == self.session and self.agent in ancestry:
            return True
        # Other sessions have a main conversation too, and can have a teammate of the same NAME@TEAM.
        unique_ids = {agent for agent in ancestry[:-1] if "@" not in agent}
        return not unique_ids.isdisjoint([self.agent, *self.below])


def give(state: str, session: str, agent: str, below: list[str]) -> None:
    """Store an order. This raises OSError."""
    write(_path(state, session, agent), json.dumps(Order(session, agent, below)).encode())
    sweep(folder(state))


def lift(state: str, session: str, agent: str) -> None:
    """Delete an order. This raises OSError."""
    os.unlink(_path(state, session, agent))


def standing(state: str) -> list[Order]:
    """Return the orders of all sessions. A damaged file is skipped."""
    found = []
    for name in names_in(folder(state)):
        try:
            session, agent, below = json.loads(read(os.path.join(folder(state), name)))
            found.append(Order(str(session), str(agent), [str(descendant) for descendant in below]))
        except (ValueError, TypeError):
            continue
    return found


def ordered_in(state: str | None, session: str) -> frozenset[str]:
    """Return the ids of this session's agents that have an order of their own."""
    if not state:
        return frozenset()
    return frozenset(order.agent for order in standing(state) if order.session == session)


def folder(state: str) -> str:
    return os.path.join(state, "orders")


def _path(state: str, session: str, agent: str) -> str:
    return os.path.join(folder(state), name_for(f"{session} {agent}"))
