"""The user's orders to stop an agent and all below it. Each is a file."""

from __future__ import annotations

import json
import os

from agenttop.state.folder import name_for, names_in, read, sweep, write


def give(state: str, session: str, agent: str, below: list[str]) -> None:
    """`below` are named too, since after /clear they go on in a session that does not know their parents.

    Raises OSError.
    """
    write(_path(state, session, agent), json.dumps([session, agent, below]).encode())
    sweep(_folder(state))


def lift(state: str, session: str, agent: str) -> None:
    """Raises OSError."""
    os.unlink(_path(state, session, agent))


def standing(state: str) -> list[tuple[str, str, list[str]]]:
    """Each with its session, its agent, and those that were below it."""
    found = []
    for name in names_in(_folder(state)):
        try:
            session, agent, below = json.loads(read(os.path.join(_folder(state), name)))
            found.append((str(session), str(agent), list(below)))
        except (ValueError, TypeError):
            continue
    return found


def ordered_in(state: str | None, session: str) -> frozenset[str]:
    return frozenset([agent for its, agent, _ in standing(state) if its == session]) if state else frozenset()


def _folder(state: str) -> str:
    return os.path.join(state, "orders")


def _path(state: str, session: str, agent: str) -> str:
    return os.path.join(_folder(state), name_for(f"{session} {agent}"))
