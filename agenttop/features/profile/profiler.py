"""A session's profile. An agent whose work has not changed since the last one is not laid out again."""

from __future__ import annotations

from collections.abc import Iterable

from agenttop.cost.prices import Prices
from agenttop.features.profile.prompt_layout import PromptLayout
from agenttop.features.profile.samples import samples_of
from agenttop.features.profile.waits import with_waits
from agenttop.model.agent import Agent, Work
from agenttop.model.entry import Entry
from agenttop.model.profile import Preamble, ProfileLookups, Sample
from agenttop.model.session import Session


class Profiler:
    def __init__(self, prices: Prices, lookups: ProfileLookups, since: float = 0.0) -> None:
        self.prices, self.since, self._lookups = prices, since, lookups
        self._preambles: dict[object, Preamble | None] = {}
        self._done: dict[tuple[str, str], tuple[Work, PromptLayout, list[Sample]]] = {}

    def of(self, session: Session, agents: Iterable[Agent] | None = None) -> list[Sample]:
        """Of these agents, or of all."""
        chosen = session.agents.values() if agents is None else agents
        working = (agent for agent in chosen if agent.work.requests)
        return [sample for agent in working for sample in with_waits(session, agent, self.samples(agent))]

    def samples(self, agent: Agent) -> list[Sample]:
        return self._worked_out(agent)[2]

    def layout(self, agent: Agent) -> PromptLayout:
        return self._worked_out(agent)[1]

    def preamble(self, agent: Agent) -> Preamble | None:
        """None in releases that do not record it."""
        return self.layout(agent).preamble

    def _worked_out(self, agent: Agent) -> tuple[Work, PromptLayout, list[Sample]]:
        path = agent.work.trail.path
        if (done := self._done.get((path, agent.id))) is None or done[0] is not agent.work:
            layout = PromptLayout(agent, lambda entry: self._preamble_at(entry, path), self._lookups.specimen)
            done = self._done[path, agent.id] = agent.work, layout, samples_of(agent, layout, self.prices, self.since)
        return done

    def _preamble_at(self, entry: Entry, path: str) -> Preamble | None:
        key = (entry.digest, entry.length) if entry.digest else (path, entry)
        if key not in self._preambles:
            self._preambles[key] = self._lookups.preamble(entry.ref(path, "text"))
        return self._preambles[key]
