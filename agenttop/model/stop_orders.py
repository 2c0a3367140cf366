"""This module says which agents a stop order reaches, and why one cannot be given."""

from __future__ import annotations

from collections.abc import Iterable, Set

from agenttop.model.agent import ACTIVE, Agent
from agenttop.model.session import Session
from agenttop.model.types import Settings

NO_FOLDER = "No order can be kept: agenttop's state folder lies under Claude Code's config folder."


def stopping(session: Session, ordered: Iterable[str]) -> frozenset[str]:
    """Return the ids of the subagents that are under an order, and still at work."""
    found: set[str] = set()
    for top in filter(None, map(session.agents.get, ordered)):
        found.update(agent.id for agent in session.subtree(top) if agent.parent and agent.status in ACTIVE)
    return frozenset(found)


def order_over(session: Session, agent: Agent, ordered: Set[str]) -> Agent | None:
    """Return the highest agent whose order reaches this one."""
    return next((above for above in session.path_to(agent) if above.id in ordered), None)


def lack_of_guard(settings: Settings) -> str | None:
    """Explain why no guard would carry out an order, or return None if one would."""
    if any(hook.stops for hook in settings.hooks):
        return None
    if switch := settings.hooks_off:
        return f"Stopping needs the guard, and {switch.value} in {switch.path} turns it off."
    if not settings.hooks:
        return "Stopping needs the guard. In the project, run: agenttop guard install"
    hook = settings.hooks[-1]
    if hook.lost_program:
        fault = f"cannot run, since {hook.lost_program} has gone"
    else:
        fault = "sees only spawns, so it stops no agent at work"
    command = " ".join(["agenttop guard install", *hook.guard.limits])
    return f"This guard {fault}. In the project, run: {command}"


def lack_of_id(agent: Agent) -> str | None:
    """Explain why an order cannot name this agent. Until it has a file, the guard would not know it by our id."""
    if agent.parent and not agent.work.trail.path:
        return "It has not begun, or left no transcript. Stop its parent instead."
    return None
