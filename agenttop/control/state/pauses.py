"""Keeps the user's orders to pause a branch, and the waivers that let a branch work on past `--pause-at`.

Each is a file. They lie apart from the stop orders, so that no release takes one for the other.
"""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from agenttop.control.state.folder import name_for, names_in, read, sweep, write
from agenttop.control.state.orders import Order


class Process(NamedTuple):
    """This is one process of Claude Code, as its registration names it."""

    pid: int
    start: str
    domain: str


class Pause(NamedTuple):
    """A pause holds the agents that its order reaches, until it is lifted or its session's process ends."""

    order: Order
    transcript: str
    process: Process | None  # It is None if the session's process could not be seen.


def give(state: str, pause: Pause) -> None:
    """Store a pause. This raises OSError."""
    write(_path(folder(state), pause.order.session, pause.order.agent), json.dumps(pause).encode())


def lift(state: str, session: str, agent: str) -> None:
    """Delete a pause, if it is still there. This raises OSError."""
    with suppress(FileNotFoundError):
        os.unlink(_path(folder(state), session, agent))


def standing(state: str) -> list[Pause]:
    """Return the pauses of all sessions. A damaged file is skipped."""
    found = []
    for name in names_in(folder(state)):
        with suppress(ValueError, TypeError):
            order, transcript, process = json.loads(read(os.path.join(folder(state), name)))
            found.append(Pause(Order(*order), transcript, Process(*process) if process else None))
    return found


def waive(state: str, order: Order, until: float) -> None:
    """Let the agents that the order reaches work on until then, however full the limit is. This raises OSError."""
    write(_path(waivers_folder(state), order.session, order.agent), json.dumps([order, until]).encode())
    sweep(waivers_folder(state))


def waived(state: str, now: float) -> list[Order]:
    """Return the branches that may work on now. A damaged file is skipped."""
    found = []
    for name in names_in(waivers_folder(state)):
        with suppress(ValueError, TypeError):
            order, until = json.loads(read(os.path.join(waivers_folder(state), name)))
            if now < until:
                found.append(Order(*order))
    return found


def folder(state: str) -> str:
    return os.path.join(state, "pauses")


def waivers_folder(state: str) -> str:
    return os.path.join(state, "waivers")


def _path(parent: str, session: str, agent: str) -> str:
    return os.path.join(parent, name_for(f"{session} {agent}"))
