"""Counts a session's subagents: those that ran, and those let through that have not begun yet."""

from __future__ import annotations

from collections.abc import Collection

from msgspec import msgpack

from agenttop.model.agent import ACTIVE, Agent
from agenttop.model.session import Session
from agenttop.sessions.store import Store

_PENDING_SECONDS = 600  # By then a spawn has started, or its process has died.


def admit(store: Store, session: Session, call: str, limit: int, now: float, faults: list[str]) -> bool:
    """Return whether the spawn fits under the limit, and count it if it does.

    The hooks of parallel spawns take turns at the store. What one admitted stays there, as the next may see less.
    """
    is_admitted = False

    def take_turn(stored: bytes | None) -> bytes:
        """Update the stored times at which calls were admitted, which are by call id."""
        nonlocal is_admitted
        earlier = msgpack.decode(stored, type=dict[str, float]) if stored else {}
        admitted = {key: at for key, at in earlier.items() if key != call and at > now - _PENDING_SECONDS}
        is_admitted = _count(session, admitted, since=min(admitted.values(), default=now)) < limit
        if is_admitted:
            admitted[call] = now
        return msgpack.encode(admitted)

    if store.update("admitted", session.path, take_turn):
        return is_admitted
    faults.append(f"counting without the cache folder: {store.fault}")
    return _count(session, _starting_before(call, session), since=now) < limit


def _starting_before(call: str, session: Session) -> list[str]:
    """Return the spawn calls that stand before this one in the transcript, and have no agent yet."""
    starting = sorted(filter(_is_starting, session.subagents), key=_started)
    calls = [agent.call_id or "" for agent in starting]
    return calls[: calls.index(call)] if call in calls else calls


def _count(session: Session, admitted: Collection[str], since: float) -> int:
    """Count the subagents that ran, and the admitted calls whose agent has not appeared yet."""
    agents = session.subagents
    begun_calls = {agent.call_id for agent in agents if not _is_starting(agent)}
    pending = set(admitted) - begun_calls
    # A file that has come since, and names no call yet, is one of the pending.
    arrived = sum(agent.ran and agent.call_id is None and _started(agent) >= since for agent in agents)
    return session.spawned + max(0, len(pending) - arrived)


def _is_starting(agent: Agent) -> bool:
    """Return whether the agent has been asked for, and has not written anything yet."""
    return not agent.ran and agent.kind == "subagent" and agent.status in (*ACTIVE, "lost")


def _started(agent: Agent) -> float:
    return agent.started or 0.0
