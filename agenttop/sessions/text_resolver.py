"""Puts the transcripts' text into a session, which as it is assembled and stored only points at that text."""

from __future__ import annotations

from typing import NamedTuple

from msgspec.structs import replace

from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.model.text import Ref, Texts
from agenttop.sessions.bodies import ALL_TEXTS


class _Resolved(NamedTuple):
    """An agent before and after its text was added."""

    original: Agent
    with_text: Agent


class TextResolver:
    """An agent that has not changed since the last call is not read again, and stays the same object."""

    def __init__(self, texts: Texts = ALL_TEXTS) -> None:
        self._read_excerpt = texts.excerpt
        self._shows_groups = texts is ALL_TEXTS
        self._resolved: dict[str, _Resolved] = {}

    def of(self, session: Session) -> Session:
        """Return the session with its title, and with each agent's description, reason and current call."""
        agents = {}
        for key, agent in session.agents.items():
            resolved = self._resolved.get(key)
            if resolved is None or resolved.original is not agent:
                resolved = _Resolved(agent, self._with_text(agent, resolved))
                self._resolved[key] = resolved
            agents[key] = resolved.with_text
        return replace(session, agents=agents, title=self._text(session.title_ref))

    def _with_text(self, agent: Agent, earlier: _Resolved | None) -> Agent:
        return replace(
            agent,
            description=self._description(agent, earlier),
            reason=self._text(agent.why) or agent.reason,
            group=self._group(agent),
            doing=agent.doing.with_excerpts(self._read_excerpt) if agent.doing else None,
        )

    def _description(self, agent: Agent, earlier: _Resolved | None) -> str:
        if earlier and agent.label is not None and agent.label == earlier.original.label:
            return earlier.with_text.description
        return self._text(agent.label) or agent.description

    def _group(self, agent: Agent) -> str | None:
        if not self._shows_groups:
            return None
        if not (agent.workflow or agent.phase):
            return agent.group
        workflow = self._text(agent.workflow) or agent.group
        return " · ".join(filter(None, (workflow, self._text(agent.phase))))

    def _text(self, ref: Ref | None) -> str:
        return self._read_excerpt(ref) if ref else ""
