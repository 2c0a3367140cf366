"""Whom a stop order reaches."""

from __future__ import annotations

from collections.abc import Set

from agenttop.model.agent import ACTIVE, Agent
from agenttop.model.session import Session
from agenttop.model.types import Settings


def stopping(session: Session, ordered: Iterable[str]) -> frozenset[str]:
    """The subagents that are under an order, and still at work."""
    tops = filter(None, map(session.agents.get, ordered))
    return frozenset(each.id for top in tops for each in session.subtree(top) if each.parent and each.status in ACTIVE)


def order_over(session: Session, agent: Agent, ordered: Set[str]) -> Agent | None:
    """The highest agent whose order reaches this one."""
    return next((each for each in session.path_to(agent) if each.id in ordered), None)


def why_not(session: Session, agent: Agent, settings: Settings) -> str | None:
    """Why an order would do nothing."""
    if not any(hook.sees_every_call for hook in settings.hooks):
        if settings.hooks_off:
            return (
                f"Stopping needs the guard, and {settings.hooks_off.value} in {settings.hooks_off.path} turns it off."
            )
        limits = settings.hooks[-1].guard.limits if settings.hooks else []
        return f"Stopping needs the guard. In the project, run: {' '.join(['agenttop guard install', *limits])}"
    if not session.liveness.live:
        return "This session has ended, so nothing in it runs."
    if agent.parent and not agent.work.trail.path:
        return "It has not begun, or left no transcript. Stop its parent instead."
    return None
