"""Whom a stop order reaches."""

from __future__ import annotations

from collections.abc import Iterable, Set

from agenttop.model.agent import ACTIVE, Agent
from agenttop.model.session import Session
from agenttop.model.types import Settings

NO_FOLDER = "No order can be kept: agenttop's state folder lies under Claude Code's config folder."


def stopping(session: Session, ordered: Iterable[str]) -> frozenset[str]:
    """The subagents that are under an order, and still at work."""
    tops = filter(None, map(session.agents.get, ordered))
    return frozenset(each.id for top in tops for each in session.subtree(top) if each.parent and each.status in ACTIVE)


def order_over(session: Session, agent: Agent, ordered: Set[str]) -> Agent | None:
    """The highest agent whose order reaches this one."""
    return next((each for each in session.path_to(agent) if each.id in ordered), None)


def lack_of_guard(settings: Settings) -> str | None:
    if any(hook.stops for hook in settings.hooks):
        return None
    if off := settings.hooks_off:
        return f"Stopping needs the guard, and {off.value} in {off.path} turns it off."
    if not settings.hooks:
        return "Stopping needs the guard. In the project, run: agenttop guard install"
    hook = settings.hooks[-1]
    fault = (
        f"cannot run, since {hook.lost_program} has gone"
        if hook.lost_program
        else "sees only spawns, so it stops no agent at work"
    )
    return f"This guard {fault}. In the project, run: {' '.join(['agenttop guard install', *hook.guard.limits])}"


def lack_of_id(agent: Agent) -> str | None:
    """Until it has a file, an agent goes by a name that the guard would not know it by."""
    return (
        "It has not begun, or left no transcript. Stop its parent instead."
        if agent.parent and not agent.work.trail.path
        else None
    )
