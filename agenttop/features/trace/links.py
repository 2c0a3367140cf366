"""For each time that an agent got a phrase: who had said it, or else where it entered the session."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from agenttop.claude.tools import AGENT_TOOLS, ANSWERING_TOOLS, FETCHING_TOOLS, INSTRUCTIONS, MESSAGE_TOOL, POLL_TOOLS
from agenttop.claude.transcripts.search_text import addressee, reports_in
from agenttop.features.trace.mentions import Mention
from agenttop.features.trace.phrase import Phrase
from agenttop.model.agent import MAIN, Agent
from agenttop.model.entry import NEVER
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.text import ReadBody

Source = Literal["tool", "user", "instructions", "model"]
Via = Literal["prompt", "message", "result", "fork"]

_SENDING = (MESSAGE_TOOL, *AGENT_TOOLS)  # An Agent call may resume an agent.
_FROM_THE_USER = (
    "queued_command",
    "file",
    "directory",
    "selected_lines_in_ide",
    "opened_file_in_ide",
)  # Kinds of set-up.


class Arrival(Record, frozen=True, kw_only=True):
    how: Source | Via
    agent: str
    index: int  # Among the agent's entries. It had the phrase from here on.
    got: Mention
    sent: Mention | None = None  # None at an origin.

    def is_held_at(self, index: int) -> bool:
        """Say whether no rewind had taken it away by that entry. What an agent starts with is never rewound."""
        return self.index < 0 or index < self.got.until


class Links:
    def __init__(self, session: Session, mentions: Mapping[str, list[Mention]], phrase: Phrase, read: ReadBody) -> None:
        self._session, self._mentions, self._phrase, self._read = session, mentions, phrase, read
        said = [each for its in mentions.values() for each in its if each.entry.kind == "call"]
        self._calls = {(each.agent, each.entry.call): each for each in said}
        self._spawned: dict[str, list[Agent]] = {}
        self._named = {agent.group: agent for agent in session.agents.values() if agent.kind == "teammate"}
        for agent in session.agents.values():
            self._spawned.setdefault(agent.call_id or "", []).append(agent)
        self._messages: dict[str, list[Mention]] = {}  # By the agent that they are for, if that is known.
        for each in said:
            if each.entry.name in _SENDING and each.entry.call not in self._spawned:
                to = self._agent(addressee(read(each.entry.ref(each.ref.path, "input"))))
                if to or each.entry.name not in AGENT_TOOLS:
                    self._messages.setdefault(to.id if to else "", []).append(each)

    def arrivals(self, agent: Agent) -> list[Arrival]:
        """In order. The first comes no later than anything that the agent said."""
        found: dict[object, Arrival] = {each.how: each for each in self._inherited(agent)}
        rewound: list[Arrival] = []
        is_opening = True
        for got in self._mentions[agent.id]:
            for lost in [key for key, each in found.items() if not each.is_held_at(got.index)]:
                rewound.append(found.pop(lost))
            if got.is_said or got.entry.kind == "summary":
                ways: Iterable[tuple[Source | Via, Mention | None]] = () if found else [("model", None)]
            else:
                ways = self._ways(agent, got, is_opening and self._is_opening(agent, got))
            is_opening &= not got.is_said
            for how, sent in ways:
                # A report comes twice in auto mode, and a file may be read again and again.
                key = (sent.agent, sent.index) if sent else (how, got.call and (got.call.path or got.call.digest))
                if key not in found or (
                    got.entry.name in INSTRUCTIONS and found[key].got.entry.name not in INSTRUCTIONS
                ):
                    index = found[key].index if key in found else got.index
                    found[key] = Arrival(how=how, agent=agent.id, index=index, got=got, sent=sent)
        return sorted([*rewound, *found.values()], key=lambda each: each.index)

    def _inherited(self, agent: Agent) -> Iterator[Arrival]:
        """A fork starts with all that its parent had. A prompt that its own file lacks is in its parent's."""
        if agent.parent is None or not (entries := agent.work.trail.entries):
            return
        sent = self._calls.get((agent.parent, agent.call_id or ""))
        if sent and not any(entry.kind == "message" for entry in entries):
            yield Arrival(how="prompt", agent=agent.id, index=-1, got=sent, sent=sent)
        heir = agent
        while heir.kind in ("fork", "side") and heir.parent:
            if had := self._latest_held(heir.parent, heir.started or 0):
                if had is not sent:
                    yield Arrival(how="fork", agent=agent.id, index=-1, got=had, sent=had)
                return
            heir = self._session.agents[heir.parent]

    def _latest_held(self, agent: str, at: float) -> Mention | None:
        """Return the latest mention that was in the agent's context at that time."""
        entries = self._session.agents[agent].work.trail.entries
        held = (each for each in self._mentions[agent] if each.until == NEVER or entries[each.until].at > at)
        return _latest(held, at)

    @staticmethod
    def _is_opening(agent: Agent, got: Mention) -> bool:
        if got.entry.kind != "message" or agent.parent is None:
            return False
        return not any(entry.request for entry in agent.work.trail.entries[: got.index])

    def _ways(self, agent: Agent, got: Mention, is_opening: bool) -> list[tuple[Source | Via, Mention | None]]:
        entry = got.entry
        if entry.kind == "message":
            return [self._told(agent, got, is_opening)]
        if entry.kind == "notice" or (got.call and got.call.name in POLL_TOOLS):
            return self._notified(agent, got)
        if entry.kind == "result":
            if reports := self._reports(self._spawned.get(entry.call, ()) if entry.call else (), got):
                return reports
            is_asked = (agent.id, entry.call) in self._calls
            is_echo = is_asked and (bool(entry.note) or got.call is None or got.call.name not in FETCHING_TOOLS)
            return [] if is_echo else [("tool", None)]
        is_typed = entry.kind == "command" or (entry.kind == "aside" and not entry.note) or entry.name in _FROM_THE_USER
        return [("user" if is_typed else "instructions", None)]

    def _told(self, agent: Agent, got: Mention, is_opening: bool) -> tuple[Source | Via, Mention | None]:
        at = got.entry.at
        if is_opening:
            if sent := self._calls.get((agent.parent or "", agent.call_id or "")):
                return "prompt", sent
            # A workflow makes its prompts from the results of its earlier agents.
            earlier = self._spawned[agent.call_id] if agent.kind == "workflow" and agent.call_id else ()
            if sent := _latest((said for each in earlier if each is not agent for said in self._answers(each)), at):
                return "prompt", sent
            if not agent.linked or agent.kind == "subagent":  # The call that spawned it is not on disk.
                return "instructions", None
        senders = [self._agent(name) for name, words in reports_in(self._read(got.ref)) if self._phrase.find(words)]
        sends = [*self._messages.get(agent.id, ()), *(self._messages.get("", ()) if senders or agent.parent else ())]
        known = {each.id for each in senders if each}
        if sent := _latest(
            (each for each in sends if each.agent != agent.id and (not known or each.agent in known)), at
        ):
            return "message", sent
        if reports := self._reports([each for each in senders if each and each is not agent], got):
            return reports[0]
        return "instructions" if got.entry.note == "hidden" or is_opening else "user", None

    def _notified(self, agent: Agent, got: Mention) -> list[tuple[Source | Via, Mention | None]]:
        reports = reports_in(self._read(got.ref))
        names = [name for name, words in reports if self._phrase.find(words)]
        if not names:  # It is in Claude Code's words around them, which may repeat what the agent called its task.
            is_echo = not got.call and any(each.is_said and each.index < got.index for each in self._mentions[agent.id])
            return [] if is_echo else [("tool", None)]
        senders = [sender for name in names if (sender := self._agent(name))]
        senders = senders or [child for child in self._session.children(agent) if child.kind == "workflow"]
        return self._reports(senders, got) or [("tool", None)]

    def _reports(self, senders: Iterable[Agent], got: Mention) -> list[tuple[Source | Via, Mention | None]]:
        latest = (_latest(self._answers(sender), got.entry.at) for sender in senders)
        return [("result", sent) for sent in latest if sent]

    def _answers(self, agent: Agent) -> list[Mention]:
        """What it said that can have been handed back."""
        said = [each for each in self._mentions[agent.id] if each.is_said]
        handed = [each for each in said if each.entry.action == "answer"]
        return handed or [each for each in said if each.entry.name in ("", *ANSWERING_TOOLS)]

    def _agent(self, name: str) -> Agent | None:
        return self._session.agents.get(MAIN if name == "team-lead" else name) or self._named.get(name)


def _latest(mentions: Iterable[Mention], at: float) -> Mention | None:
    earlier = (each for each in mentions if each.entry.at <= at)
    return max(earlier, key=lambda each: (each.entry.at, each.index), default=None)
