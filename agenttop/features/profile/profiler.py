"""This module is the way into a profile: it lays out each agent's prompts, and prices them as samples."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import Struct

from agenttop.cost.prices import Prices
from agenttop.features.profile.prompt_layout import PromptLayout
from agenttop.features.profile.samples import samples_of
from agenttop.features.profile.waits import with_waits
from agenttop.model.agent import Agent, Work
from agenttop.model.entry import Entry
from agenttop.model.profile import Preamble, ProfileLookups, Sample
from agenttop.model.session import Session


class _AgentProfile(Struct, kw_only=True):
    """An agent's layout is kept with the work that it was made from."""

    work: Work
    layout: PromptLayout
    samples: list[Sample] | None = None  # They are priced when they are first asked for.


class Profiler:
    """A profiler remembers its results, so an agent whose work has not changed is not laid out again."""

    def __init__(self, prices: Prices, lookups: ProfileLookups, since: float = 0.0) -> None:
        self.prices = prices
        self.since = since
        self.commands_at = lookups.commands
        self._lookups = lookups
        self._preambles: dict[object, Preamble | None] = {}
        self._profiles: dict[tuple[str, str], _AgentProfile] = {}

    def of(self, session: Session, agents: Iterable[Agent] | None = None) -> list[Sample]:
        """Return the samples of these agents, or of all the session's, with whom each expiry waited for."""
        if agents is None:
            agents = session.agents.values()
        samples = []
        for agent in agents:
            if agent.work.requests:
                samples += with_waits(session, agent, self.samples(agent))
        return samples

    def samples(self, agent: Agent) -> list[Sample]:
        profile = self._profile(agent)
        if profile.samples is None:
            profile.samples = samples_of(agent, profile.layout, self.prices, self.since)
        return profile.samples

    def layout(self, agent: Agent) -> PromptLayout:
        return self._profile(agent).layout

    def preamble(self, agent: Agent) -> Preamble | None:
        """Return the agent's tools and system prompt, or None in releases that do not record them."""
        return self.layout(agent).preamble

    def _profile(self, agent: Agent) -> _AgentProfile:
        path = agent.work.trail.path
        profile = self._profiles.get((path, agent.id))
        if profile is None or profile.work is not agent.work:
            layout = PromptLayout(agent, lambda entry: self._read_preamble(entry, path), self._lookups.specimen)
            profile = _AgentProfile(work=agent.work, layout=layout)
            self._profiles[path, agent.id] = profile
        return profile

    def _read_preamble(self, entry: Entry, path: str) -> Preamble | None:
        """Many agents have the same preamble, which is read from disk once."""
        key = (entry.digest, entry.length) if entry.digest else (path, entry)
        if key not in self._preambles:
            self._preambles[key] = self._lookups.preamble(entry.ref(path, "text"))
        return self._preambles[key]
