"""Finding agents by what their rows say, and by what their transcripts hold."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Literal

from agenttop.claude.tools import AGENT_TOOLS, HAND_BACK_TOOL
from agenttop.model.agent import Agent, Work
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.text import ReadBody, Ref

_TABS = ("overview", "prompt", "result", "activity")


class Hit(Record, frozen=True):
    agent: str
    tab: Literal["overview", "prompt", "result", "activity"]
    step: int | None = None


def pattern_of(query: str) -> re.Pattern[str]:
    """Plain text in any case. A space matches a line break too, since text is wrapped."""
    return re.compile(r"\s+".join(map(re.escape, query.split())), re.I)


class Search:
    def __init__(self, query: str, read: ReadBody) -> None:
        self.query = query
        self.pattern = pattern_of(query)
        self._terms = query.casefold().split()
        self._read = read
        self._bodies: dict[Ref, bool] = {}
        self._inside: dict[str, tuple[Work, list[Hit]]] = {}

    def hits(self, session: Session) -> list[Hit]:
        """Every row that matches, and as much of the texts as has been searched."""
        rows = [Hit(agent.id, "overview") for agent in session.agents.values() if self._row_matches(agent)]
        return rows + [hit for key in session.agents if key in self._inside for hit in self._inside[key][1]]

    def look_inside(self, session: Session, go_on: Callable[[], bool]) -> bool:
        """Search the texts that are new, for as long as `go_on` says. True when none is left. Reads files."""
        for agent in session.agents.values():
            if agent.id in self._inside and self._inside[agent.id][0] is agent.work:
                continue
            named = (n for n, step in enumerate(agent.work.steps) if step.tool and self.pattern.search(step.tool))
            found = dict.fromkeys(Hit(agent.id, "activity", index) for index in named)
            for hit, ref in _texts(agent):
                if ref not in self._bodies:
                    if not go_on():
                        return False
                    self._bodies[ref] = bool(self.pattern.search(self._read(ref)))
                if self._bodies[ref]:
                    found[hit] = None
            self._inside[agent.id] = agent.work, sorted(found, key=lambda hit: (_TABS.index(hit.tab), hit.step or 0))
        return True

    def texts_of(self, agent: Agent, hit: Hit) -> Iterator[Ref]:
        """Those in which it was found."""
        return (ref for each, ref in _texts(agent) if each == hit and self._bodies.get(ref))

    def _row_matches(self, agent: Agent) -> bool:
        row = f"{agent.description} {agent.type or ''} {agent.status} {agent.group or ''} {' '.join(agent.work.models)}"
        return all(term in row.casefold() for term in self._terms)


def _texts(agent: Agent) -> Iterator[tuple[Hit, Ref]]:
    if agent.prompt:
        yield Hit(agent.id, "prompt"), agent.prompt
    yield from ((Hit(agent.id, "result"), ref) for ref in agent.result)
    for index, step in enumerate(agent.work.steps):
        # A spawn's input and output are its child's prompt and result, and are found there.
        if step.kind == "call" and step.tool not in (*AGENT_TOOLS, HAND_BACK_TOOL):
            yield from ((Hit(agent.id, "activity", index), ref) for ref in (step.body, step.output) if ref)
        elif step.kind == "message" and index:
            yield Hit(agent.id, "prompt"), step.body
        elif step.kind in ("text", "error") and step.body not in agent.result:
            yield Hit(agent.id, "activity", index), step.body
