"""An agent reduced to its figures, with none of its text."""

from __future__ import annotations

from typing import NamedTuple

from agenttop.model.agent import Status
from agenttop.model.session import Session
from agenttop.model.usage import Request, Spend


class Run(NamedTuple):
    type: str | None
    parent_type: str | None
    depth: int
    status: Status
    own: Spend
    models: tuple[str, ...]
    requests: tuple[Request, ...]
    started: float | None
    children: int  # Those that ran.


def runs_of(session: Session) -> list[Run]:
    agents = session.agents
    return [
        Run(
            agent.type,
            agents[agent.parent].type if agent.parent else None,
            agent.depth,
            agent.status,
            agent.own,
            agent.work.models,
            agent.work.requests,
            agent.started,
            sum([agents[child].status is not Status.REFUSED for child in agent.children]),
        )
        for agent in agents.values()
    ]
