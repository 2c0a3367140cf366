"""Gives and lifts the pauses of a session, and ends them with it."""

from __future__ import annotations

from agenttop.claude.liveness import Registration, in_charge, read_registry
from agenttop.control.state import limits, pauses
from agenttop.control.state.orders import Order
from agenttop.control.state.pauses import Pause, Process
from agenttop.model.agent import Agent
from agenttop.model.pause_words import FOR_THE_LIMIT
from agenttop.model.session import Session
from agenttop.model.stop_orders import stopping
from agenttop.sessions.repository import SessionRepository
from agenttop.world import World


def pause_branch(world: World, state: str, session: Session, top: Agent) -> None:
    """Pause the agent and all below it, for as long as the session's process runs. This raises OSError."""
    process = None
    if running := in_charge(read_registry(world.claude_dir).get(session.id, ()), world.probe):
        process = Process(running.pid, running.process_start, running.domain)
    pauses.give(state, Pause(branch_order(session, top), session.path, process))


def release_branch(world: World, state: str, session: Session, top: Agent) -> None:
    """Let the agent and all below it go on. This raises OSError.

    If the limit holds any of them, the branch is not held for that window again.
    """
    paused = paused_in(world, session.id)
    for agent in session.subtree(top):
        if agent.id in paused:
            pauses.lift(state, session.id, agent.id)
    use = limits.five_hour_use(state, str(world.claude_dir), world.clock())
    if use and waits_for_the_limit(session, top):
        _, window_seconds = limits.WINDOWS["five_hour"]
        pauses.waive(state, branch_order(session, top), use.resets_at or use.read_at + window_seconds)


def waits_for_the_limit(session: Session, top: Agent) -> bool:
    """Return whether `--pause-at` holds the agent or any below it."""
    return any(agent.reason == FOR_THE_LIMIT for agent in session.subtree(top))


def branch_order(session: Session, top: Agent) -> Order:
    """Return the order that reaches the agent and all below it."""
    return Order(session.id, top.id, sorted(stopping(session, [top.id]) - {top.id}))


def pauses_in_force(world: World) -> list[Pause]:
    """Return the standing pauses, and delete those whose session has ended. A resumed session starts with none."""
    if not world.state:
        return []
    in_force = []
    for pause in pauses.standing(world.state):
        if _has_ended(pause, world):
            pauses.lift(world.state, pause.order.session, pause.order.agent)
        else:
            in_force.append(pause)
    return in_force


def paused_in(world: World, session_id: str) -> frozenset[str]:
    """Return the ids of this session's agents that have a pause of their own."""
    return frozenset(pause.order.agent for pause in pauses_in_force(world) if pause.order.session == session_id)


def _has_ended(pause: Pause, world: World) -> bool:
    if pause.process is None:
        return not SessionRepository(world).open(pause.transcript).liveness.live
    registration = Registration(
        session=pause.order.session,
        pid=pause.process.pid,
        process_start=pause.process.start,
        domain=pause.process.domain,
        started=None,
        waiting_for=None,
        idle_since=None,
    )
    return world.probe(registration) is False
