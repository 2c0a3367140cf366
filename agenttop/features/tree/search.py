"""This module finds agents by what their rows say, and by what their transcripts hold."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from agenttop.claude.tools import AGENT_TOOLS, HAND_BACK_TOOL
from agenttop.model.agent import Agent, Work
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.text import ReadBody, Ref

_TABS = ("overview", "prompt", "result", "activity")


class Hit(Record, frozen=True):
    """A hit is the place on the screen where a match can be read."""

    agent: str
    tab: Literal["overview", "prompt", "result", "activity"]
    step: int | None = None


class _SearchedWork(NamedTuple):
    """These hits hold for as long as the agent has this very work."""

    work: Work
    hits: list[Hit]


def pattern_of(query: str) -> re.Pattern[str]:
    """Match the query as plain text in any case. A space matches a line break too, since text is wrapped."""
    return re.compile(r"\s+".join(map(re.escape, query.split())), re.IGNORECASE)


class Search:
    """A search follows one query through a session that may grow. It reads no text twice."""

    def __init__(self, query: str, read: ReadBody) -> None:
        self.query = query
        self.pattern = pattern_of(query)
        self._terms = query.casefold().split()
        self._read = read
        self._text_matches: dict[Ref, bool] = {}
        self._searched: dict[str, _SearchedWork] = {}

    def hits(self, session: Session) -> list[Hit]:
        """Return a hit for every row that matches, then those in the texts that have been searched so far."""
        hits = [Hit(agent.id, "overview") for agent in session.agents.values() if self._row_matches(agent)]
        for agent_id in session.agents:
            if agent_id in self._searched:
                hits += self._searched[agent_id].hits
        return hits

    def look_inside(self, session: Session, go_on: Callable[[], bool]) -> bool:
        """Read and search the texts that are new, for as long as `go_on` says. Return whether none is left."""
        for agent in session.agents.values():
            searched = self._searched.get(agent.id)
            if searched and searched.work is agent.work:
                continue
            hits = self._hits_inside(agent, go_on)
            if hits is None:
                return False
            self._searched[agent.id] = _SearchedWork(agent.work, hits)
        return True

    def texts_of(self, agent: Agent, hit: Hit) -> Iterator[Ref]:
        """Yield the texts in which the hit was found."""
        for place, ref in _texts(agent):
            if place == hit and self._text_matches.get(ref):
                yield ref

    def _hits_inside(self, agent: Agent, go_on: Callable[[], bool]) -> list[Hit] | None:
        """Search the names of the agent's tools, and its texts. Return None if `go_on` says to stop."""
        hits = set()
        for index, step in enumerate(agent.work.steps):
            if step.tool and self.pattern.search(step.tool):
                hits.add(Hit(agent.id, "activity", index))
        for hit, ref in _texts(agent):
            if ref not in self._text_matches:
                if not go_on():
                    return None
                self._text_matches[ref] = bool(self.pattern.search(self._read(ref)))
            if self._text_matches[ref]:
                hits.add(hit)
        return sorted(hits, key=lambda hit: (_TABS.index(hit.tab), hit.step or 0))

    def _row_matches(self, agent: Agent) -> bool:
        fields = [agent.description, agent.type or "", agent.status, agent.group or "", *agent.work.models]
        row = " ".join(fields).casefold()
        return all(term in row for term in self._terms)


def _texts(agent: Agent) -> Iterator[tuple[Hit, Ref]]:
    """Yield each of the agent's texts, with the hit that a match in it would be."""
    if agent.prompt:
        yield Hit(agent.id, "prompt"), agent.prompt
    for ref in agent.result:
        yield Hit(agent.id, "result"), ref
    for index, step in enumerate(agent.work.steps):
        # A spawn's input and output are its child's prompt and result, and are found there.
        if step.kind == "call" and step.tool not in (*AGENT_TOOLS, HAND_BACK_TOOL):
            yield Hit(agent.id, "activity", index), step.body
            if step.output:
                yield Hit(agent.id, "activity", index), step.output
        elif step.kind == "message" and index > 0:
            yield Hit(agent.id, "prompt"), step.body
        elif step.kind in ("text", "error") and step.body not in agent.result:
            yield Hit(agent.id, "activity", index), step.body
