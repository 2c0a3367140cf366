"""Reads the session itself. This is the slow part of a hook, so it is imported only when it is needed."""

from __future__ import annotations

from functools import cached_property

from agenttop.config import Config, ConfigError, load_config
from agenttop.control.hook_event import HookEvent
from agenttop.control.spending import Spending
from agenttop.folders import preferences_folder
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.sessions.repository import SessionRepository
from agenttop.world import World


class SessionReading:
    """A reading opens the session that an event comes from, once, when it is first asked about it."""

    def __init__(self, event: HookEvent) -> None:
        if not event.transcript:
            raise ValueError("the input has no transcript_path")
        self.event = event
        self.price_faults: list[str] = []
        try:
            options = load_config(preferences_folder())
        except ConfigError as error:
            options = Config()
            self.price_faults.append(f"going on with list prices: {error}")
        self.repository = SessionRepository(World.here(event.claude_dir, event.project, options))

    @cached_property
    def session(self) -> Session:
        return self.repository.open_with_its_team(self.event.transcript)

    @property
    def teammate(self) -> str:
        """This is the teammate whose pane makes the call. It is empty in the lead's pane."""
        return self.repository.header_cache.of(self.event.transcript).teammate

    @property
    def caller(self) -> Agent | None:
        """This is None for the main conversation, and for a subagent that is not on disk yet."""
        agent = self.event.caller(self.teammate)
        return self.session.agents.get(agent) if agent else None

    def is_forked_skill(self, name: str) -> bool:
        from agenttop.claude.definitions.skills import is_forked

        world = self.repository.world
        return is_forked(name, world.claude_dir, world.folder, world.home)

    def spending(self) -> Spending:
        """Sum the session up for the guard. A model with no price counts at the dearest known rate."""
        session = self.session
        if models := session.unpriced_models:
            self.price_faults.append(
                f"no price is known for {', '.join(sorted(models))}, so it counts at the dearest known rate"
            )
        return Spending(
            session=session.id,
            teammate=self.teammate if self.teammate in session.agents else "",
            cost=self._subtree_cost(session.main),
            branch_costs={top.id: self._subtree_cost(top) for top in session.children(session.main)},
            parents={agent.id: agent.parent for agent in session.agents.values() if agent.parent and agent.linked},
            dearest_request=self._dearest_request(),
        )

    def _subtree_cost(self, top: Agent) -> float:
        if not top.subtree.unpriced:
            return top.subtree.priced
        estimate = 0.0
        for agent in self.session.subtree(top):
            if agent.own.unpriced:
                unpriced = [request for request in agent.work.requests if request.cost is None]
                estimate += sum(map(self.repository.prices.at_the_dearest, unpriced))
        return top.subtree.priced + estimate

    def _dearest_request(self) -> float:
        at_work = (agent for agent in self.session.agents.values() if agent.ended is None)
        requests = (request for agent in at_work for request in agent.work.requests)
        return max(
            (request.cost or self.repository.prices.at_the_dearest(request) for request in requests), default=0.0
        )
