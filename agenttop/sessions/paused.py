"""Lays the holds over a session, whose transcripts show a held agent only as a slow one."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec.structs import replace

from agenttop.control.state.holds import Hold
from agenttop.model.agent import ACTIVE, Status
from agenttop.model.pause_words import BY_THE_USER, FOR_THE_LIMIT
from agenttop.model.session import Session


def with_holds(session: Session, holds: Mapping[str, Hold]) -> Session:
    """Return the session with its held agents paused."""
    if not holds:
        return session
    agents = dict(session.agents)
    for hold in holds.values():
        agent = agents.get(hold.agent)
        if agent and agent.status in ACTIVE:
            reason = BY_THE_USER if hold.ordered else FOR_THE_LIMIT
            agents[agent.id] = replace(
                agent, status=Status.PAUSED, paused_at=hold.since, reason=reason, why=None, may_be_asking=False
            )
    if waiting_for := session.liveness.waiting_for:
        from agenttop.claude.transcripts.status import askers  # A current cached session needs no status rules.

        # A held call asks for nothing, which may leave only one that can.
        others = [replace(agent, may_be_asking=False) for agent in agents.values() if agent.may_be_asking]
        agents.update(askers(others, waiting_for))
    return replace(session, agents=agents)
