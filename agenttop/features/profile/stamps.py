"""This module stores what was worked out about sessions under a stamp, which is a checksum of what it rests on.

A stored value is used while its stamp is the same.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar
from zlib import crc32

from msgspec import Raw, msgpack

from agenttop.model.agent import Agent
from agenttop.sessions.store import Blob, Kind, is_text

Value = TypeVar("Value")


def stamp_of(agents: Iterable[Agent], *facts: object) -> int:
    """Return a number that changes with these agents' work, and with any of the further facts."""
    try:
        return crc32(msgpack.encode((list(map(_figures, agents)), facts)))
    except UnicodeError:  # An id came from a file's name that is no text. Nothing of it can be stored either.
        return 0


def stamped(kind: Kind, path: str, stamp: int, value: object) -> list[Blob]:
    """Return the value's blob, or none if it cannot be stored."""
    if not is_text(path):
        return []
    try:
        return [Blob(kind=kind, key=path, data=msgpack.encode((stamp, value)))]
    except UnicodeError:
        return []


def decode_if_current(data: bytes | None, stamp: int, form: type[Value]) -> Value | None:
    if not data:
        return None
    stored_stamp, encoded = msgpack.decode(data, type=tuple[int, Raw])
    if stored_stamp != stamp:
        return None
    return msgpack.decode(encoded, type=form)


def _figures(agent: Agent) -> tuple[object, ...]:
    """Return values of which one changes whenever the agent's profile does."""
    work = agent.work
    return agent.id, agent.parent, agent.type, agent.ended, agent.status, agent.own, work.trail.count, work.last_at
