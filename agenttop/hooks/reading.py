"""The slow part of a hook: the session itself, through the library. It is imported only when it is needed."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from agenttop.config import Config, ConfigError, load_config
from agenttop.folders import preferences_folder
from agenttop.hooks.event import Event
from agenttop.library.sessions import Library
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.world import World


class Reading:
    def __init__(self, event: Event) -> None:
        if not event.transcript:
            raise ValueError("the input has no transcript_path")
        self.event, self.price_faults = event, list[str]()
        try:
            options = load_config(preferences_folder())
        except ConfigError as error:
            options = Config()
            self.price_faults.append(f"going on with list prices: {error}")
        self.library = Library(World.here(event.config, event.project, options))

    @cached_property
    def session(self) -> Session:
        return self.library.open_with_its_team(self.event.transcript)

    @property
    def teammate(self) -> str:
        """Whose pane this is, if it is not the lead's."""
        return self.library.heads.of(self.event.transcript).teammate

    @property
    def caller(self) -> Agent | None:
        """None for the main conversation, and for a subagent that is not on disk yet."""
        agent = self.event.agent or self.teammate
        return self.session.agents.get(agent) if agent else None

    def spending(self) -> dict[str, Any]:
        """For the guard's digest. A model with no price counts at the dearest known rate."""
        session, at_the_dearest = self.session, self.library.prices.at_the_dearest

        def cost(top: Agent) -> float:
            agents = (each for each in session.subtree(top) if each.own.unpriced) if top.subtree.unpriced else ()
            unpriced = (request for each in agents for request in each.work.requests if request.cost is None)
            return top.subtree.priced + sum(map(at_the_dearest, unpriced))

        if models := session.unpriced_models:
            self.price_faults.append(
                f"no price is known for {', '.join(sorted(models))}, so it counts at the dearest known rate"
            )
        at_work = (each for each in session.agents.values() if each.ended is None)
        return {
            "session": session.id,
            "teammate": self.teammate if self.teammate in session.agents else "",
            "cost": cost(session.main),
            "branches": {top.id: cost(top) for top in session.children(session.main)},
            "parents": {each.id: each.parent for each in session.agents.values() if each.parent and each.linked},
            "dearest": max((r.cost or at_the_dearest(r) for each in at_work for r in each.work.requests), default=0),
        }
