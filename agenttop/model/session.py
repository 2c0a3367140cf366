"""A session at one moment."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from agenttop.model.agent import MAIN, Agent, Ref


class Liveness(NamedTuple):
    live: bool = False
    certain: bool = False  # The process was looked at; otherwise the records decided.
    waiting_for: str | None = None
    idle_since: float | None = None
    process_started: float | None = None
    busy: bool = False


class Damage(NamedTuple):
    path: str
    cause: str
    times: int


class Inheritance(NamedTuple):
    """The history that a branched session copies."""

    origin: str
    responses: frozenset[str]
    until: float


class Session(NamedTuple):
    id: str
    path: str
    cwd: str | None
    title: str
    version: str | None
    liveness: Liveness
    agents: Mapping[str, Agent]  # Parents first, siblings in spawn order.
    last_at: float | None
    reported_cost: float | None = None
    unattributed: float | None = None  # The part of `reported_cost` that no transcript explains.
    damage: tuple[Damage, ...] = ()
    listed_types: tuple[tuple[str, bool], ...] = ()  # Each with whether it is built in.
    title_ref: Ref | None = None
    opened: float | None = None  # The time of the first row, which in a branch may be later than its history.
    on_api_key: bool = False
    forked: bool = False  # Its rows say that it is a branch.
    inheritance: Inheritance | None = None  # It is in none of the figures here.

    @property
    def main(self) -> Agent:
        return self.agents[MAIN]

    @property
    def deepest(self) -> int:
        """The depth of the deepest agent that ran."""
        return max(agent.depth for agent in self.agents.values() if agent.work.steps or agent.depth == 0)

    def path_to(self, agent: Agent) -> list[Agent]:
        """From the main conversation down to the agent."""
        path = [agent]
        while (parent := path[-1].parent) is not None:
            path.append(self.agents[parent])
        return path[::-1]

    def subtree(self, agent: Agent) -> Iterator[Agent]:
        stack = [agent]
        while stack:
            agent = stack.pop()
            yield agent
            if agent.children:
                stack += map(self.agents.__getitem__, reversed(agent.children))

    def children(self, agent: Agent) -> list[Agent]:
        return [self.agents[child] for child in agent.children]
