"""The latest steps anywhere in a tree."""

from __future__ import annotations

from heapq import nlargest

from agenttop.model.agent import Agent
from agenttop.model.entry import Step, Trail
from agenttop.model.session import Session

_ENTRIES_A_STEP = 4


def latest_steps(session: Session, most: int) -> list[tuple[Agent, Step]]:
    """The newest first. Only the agents that wrote last are looked into, and only the ends of their trails."""
    found: list[tuple[Agent, Step]] = []
    for agent in nlargest(most, session.agents.values(), key=lambda agent: agent.work.last_at or 0):
        if len(found) == most and (agent.work.last_at or 0) < found[-1][1].at:
            break
        steps = _last_steps(agent.work.trail, most * _ENTRIES_A_STEP)
        found += ((agent, step) for step in reversed(steps) if step.kind != "thinking")
        found = sorted(found, key=lambda pair: -pair[1].at)[:most]
    return found


def _last_steps(trail: Trail, entries: int) -> tuple[Step, ...]:
    return Trail(trail.path, None, entries, lambda: trail.entries[-entries:]).steps
