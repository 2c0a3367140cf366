"""This module finds the latest steps anywhere in a tree."""

from __future__ import annotations

from heapq import nlargest
from typing import NamedTuple

from agenttop.model.agent import Agent
from agenttop.model.entry import Step, Trail
from agenttop.model.session import Session

_ENTRIES_PER_STEP = 4  # So many entries are read for each step that is wanted.


class AgentStep(NamedTuple):
    """This is a step, with the agent that took it."""

    agent: Agent
    step: Step


def latest_steps(session: Session, most: int) -> list[AgentStep]:
    """Return the newest first. Only the agents that wrote last are looked into, and only the ends of their trails."""
    latest: list[AgentStep] = []
    for agent in nlargest(most, session.agents.values(), key=_last_written):
        if len(latest) == most and _last_written(agent) < latest[-1].step.at:
            break
        steps = _last_steps(agent.work.trail, most * _ENTRIES_PER_STEP)
        latest.extend(AgentStep(agent, step) for step in reversed(steps) if step.kind != "thinking")
        latest.sort(key=lambda found: found.step.at, reverse=True)
        del latest[most:]
    return latest


def _last_written(agent: Agent) -> float:
    return agent.work.last_at or 0


def _last_steps(trail: Trail, entry_count: int) -> tuple[Step, ...]:
    end_of_trail = Trail(trail.path, None, entry_count, lambda: trail.entries[-entry_count:])
    return end_of_trail.steps
