"""Puts the transcripts' words into a session, which as it is assembled and stored has only ours."""

from __future__ import annotations

from msgspec.structs import replace

from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.model.text import Ref, Texts
from agenttop.sessions.bodies import ALL_TEXTS


class TextResolver:
    """An agent that has not changed since the last session is not read again, and stays the same object."""

    def __init__(self, texts: Texts = ALL_TEXTS) -> None:
        self._excerpt, self._shows_groups = texts.excerpt, texts is ALL_TEXTS
        self._done: dict[str, tuple[Agent, Agent]] = {}

    def of(self, session: Session) -> Session:
        done, agents = self._done, {}
        for key, agent in session.agents.items():
            if (known := done.get(key)) is None or known[0] is not agent:
                known = done[key] = agent, self._agent(agent, known)
            agents[key] = known[1]
        return replace(session, agents=agents, title=self._text(session.title_ref))

    def _agent(self, agent: Agent, before: tuple[Agent, Agent] | None) -> Agent:
        is_same = before is not None and agent.label is not None and before[0].label == agent.label
        group = agent.group
        if agent.workflow or agent.phase:
            group = " · ".join(filter(None, (self._text(agent.workflow) or group, self._text(agent.phase))))
        return replace(
            agent,
            description=before[1].description if before and is_same else self._text(agent.label) or agent.description,
            reason=self._text(agent.why) or agent.reason,
            group=group if self._shows_groups else None,
            doing=agent.doing and agent.doing.in_words(self._excerpt),
        )

    def _text(self, ref: Ref | None) -> str:
        return self._excerpt(ref) if ref else ""
