"""Each time that an agent got a phrase, this module says who had sent it, or else where it entered the session."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from agenttop.claude.tools import (
    AGENT_TOOLS,
    ANSWERING_TOOLS,
    ATTACHED_BY_THE_USER,
    FETCHING_TOOLS,
    INSTRUCTIONS,
    MESSAGE_TOOL,
    POLL_TOOLS,
    TEAM_LEAD,
)
from agenttop.claude.transcripts.search_text import addressee, reports_in
from agenttop.features.trace.mentions import Mention
from agenttop.features.trace.phrase import Phrase
from agenttop.model.agent import MAIN, Agent
from agenttop.model.entry import NEVER
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.text import ReadBody

Source = Literal["tool", "user", "instructions", "model"]  # The phrase entered the session from one of these.
Via = Literal["prompt", "message", "result", "fork"]  # It came from another agent by one of these.

_SENDING_TOOLS = (MESSAGE_TOOL, *AGENT_TOOLS)  # An Agent call may resume an agent.
_FROM_THE_START = -1  # This is the index of what an agent had before its first entry.
_UNKNOWN_ADDRESSEE = ""


class Arrival(Record, frozen=True, kw_only=True):
    """An arrival is one time that the phrase entered an agent's context."""

    how: Source | Via
    agent: str
    index: int  # The agent had the phrase from this one of its entries on.
    got: Mention  # This is the text in which it arrived.
    sent: Mention | None = None  # This is where the sender said it. An origin has none.

    @property
    def held_until(self) -> int:
        """Return the index of the rewind that took it away. What an agent starts with is never rewound."""
        return NEVER if self.index == _FROM_THE_START else self.got.until

    def is_held_at(self, index: int) -> bool:
        """Say whether no rewind had taken it away by that entry."""
        return index < self.held_until


class _Way(NamedTuple):
    """A way explains one mention: how the phrase got there, and from whose words."""

    how: Source | Via
    sent: Mention | None = None


class Links:
    """This links each mention that an agent received to the mention of the agent that sent it."""

    def __init__(self, session: Session, mentions: Mapping[str, list[Mention]], phrase: Phrase, read: ReadBody) -> None:
        self._session = session
        self._mentions = mentions
        self._phrase = phrase
        self._read = read
        self._teammates = {agent.group: agent for agent in session.agents.values() if agent.kind == "teammate"}
        self._spawned_by_call: dict[str, list[Agent]] = {}
        for agent in session.agents.values():
            self._spawned_by_call.setdefault(agent.call_id or "", []).append(agent)
        self._calls: dict[tuple[str, str], Mention] = {}  # The key is the ids of the caller and of the call.
        self._messages_to: dict[str, list[Mention]] = {}
        for agent_mentions in mentions.values():
            for mention in agent_mentions:
                if mention.entry.kind == "call":
                    self._index_call(mention)

    def _index_call(self, mention: Mention) -> None:
        call = mention.entry
        self._calls[mention.agent, call.call] = mention
        if call.name not in _SENDING_TOOLS or call.call in self._spawned_by_call:
            return
        receiver = self._agent_named(addressee(self._read(call.ref(mention.ref.path, "input"))))
        if receiver:
            self._messages_to.setdefault(receiver.id, []).append(mention)
        elif call.name not in AGENT_TOOLS:
            self._messages_to.setdefault(_UNKNOWN_ADDRESSEE, []).append(mention)

    def arrivals(self, agent: Agent) -> list[Arrival]:
        """Return the agent's arrivals in order. The first comes no later than anything that it said."""
        current: dict[object, Arrival] = {arrival.how: arrival for arrival in self._inherited(agent)}
        rewound: list[Arrival] = []
        has_said_it = False
        for got in self._mentions[agent.id]:
            lost = [key for key, arrival in current.items() if not arrival.is_held_at(got.index)]
            for key in lost:
                rewound.append(current.pop(key))
            is_own_words = got.is_said or got.entry.kind == "summary"
            if not is_own_words:
                is_prompt = not has_said_it and _is_opening_message(agent, got)
                for way in self._ways(agent, got, is_prompt):
                    _add_arrival(current, way, got)
            elif not current:
                _add_arrival(current, _Way("model"), got)
            has_said_it = has_said_it or got.is_said
        return sorted([*rewound, *current.values()], key=lambda arrival: arrival.index)

    def _inherited(self, agent: Agent) -> Iterator[Arrival]:
        """A fork starts with all that its parent had. A prompt that its own file lacks is in its parent's."""
        if agent.parent is None or not agent.work.trail.entries:
            return
        prompt = self._spawning_call(agent)
        if prompt and not any(entry.kind == "message" for entry in agent.work.trail.entries):
            yield Arrival(how="prompt", agent=agent.id, index=_FROM_THE_START, got=prompt, sent=prompt)
        forked = self._mention_before_fork(agent)
        if forked and forked is not prompt:
            yield Arrival(how="fork", agent=agent.id, index=_FROM_THE_START, got=forked, sent=forked)

    def _spawning_call(self, agent: Agent) -> Mention | None:
        return self._calls.get((agent.parent or "", agent.call_id or ""))

    def _mention_before_fork(self, agent: Agent) -> Mention | None:
        """Return the latest mention in the context that a fork took over, however many forks up that lies."""
        while agent.kind in ("fork", "side") and agent.parent:
            parent = self._session.agents[agent.parent]
            if mention := self._latest_in_context(parent, agent.started or 0):
                return mention
            agent = parent
        return None

    def _latest_in_context(self, agent: Agent, at: float) -> Mention | None:
        """Return the latest mention that was in the agent's context at that time."""
        entries = agent.work.trail.entries
        mentions = self._mentions[agent.id]
        not_rewound = (mention for mention in mentions if mention.until == NEVER or entries[mention.until].at > at)
        return _latest(not_rewound, at)

    def _ways(self, agent: Agent, got: Mention, is_prompt: bool) -> list[_Way]:
        """Explain a mention that the agent received. An echo of its own words has no way."""
        entry = got.entry
        if entry.kind == "message":
            return [self._way_of_message(agent, got, is_prompt)]
        if entry.kind == "notice" or (got.call and got.call.name in POLL_TOOLS):
            return self._ways_of_notice(agent, got)
        if entry.kind == "result":
            return self._ways_of_result(agent, got)
        is_typed = entry.kind == "command" or (entry.kind == "aside" and not entry.note)
        if is_typed or entry.name in ATTACHED_BY_THE_USER:
            return [_Way("user")]
        return [_Way("instructions")]

    def _ways_of_result(self, agent: Agent, got: Mention) -> list[_Way]:
        call_id = got.entry.call
        if call_id:
            reports = self._reports(self._spawned_by_call.get(call_id, ()), got)
            if reports:
                return reports
        was_in_call = (agent.id, call_id) in self._calls
        was_fetched = not got.entry.note and got.call is not None and got.call.name in FETCHING_TOOLS
        if was_in_call and not was_fetched:
            return []
        return [_Way("tool")]

    def _way_of_message(self, agent: Agent, got: Mention, is_prompt: bool) -> _Way:
        if is_prompt:
            way = self._way_of_prompt(agent, got)
            if way:
                return way
        names = self._reporters(got)
        senders = self._agents_named(names)
        if sent := self._latest_message(agent, got, senders, names_a_sender=bool(names)):
            return _Way("message", sent)
        others = [sender for sender in senders if sender is not agent]
        if reports := self._reports(others, got):
            return reports[0]
        if is_prompt or got.entry.note == "hidden":
            return _Way("instructions")
        return _Way("user")

    def _way_of_prompt(self, agent: Agent, got: Mention) -> _Way | None:
        if sent := self._spawning_call(agent):
            return _Way("prompt", sent)
        if agent.kind == "workflow" and agent.call_id:
            # A workflow makes its prompts from the results of its earlier agents.
            siblings = [sibling for sibling in self._spawned_by_call[agent.call_id] if sibling is not agent]
            answers = [answer for sibling in siblings for answer in self._answers(sibling)]
            if sent := _latest(answers, got.entry.at):
                return _Way("prompt", sent)
        if not agent.linked or agent.kind == "subagent":  # The call that spawned it is not on disk.
            return _Way("instructions")
        return None

    def _latest_message(self, agent: Agent, got: Mention, senders: list[Agent], names_a_sender: bool) -> Mention | None:
        """Return the latest call that can have sent this message."""
        candidates = list(self._messages_to.get(agent.id, ()))
        if names_a_sender or agent.parent:
            candidates.extend(self._messages_to.get(_UNKNOWN_ADDRESSEE, ()))
        if senders:
            sender_ids = {sender.id for sender in senders}
            candidates = [call for call in candidates if call.agent in sender_ids]
        return _latest((call for call in candidates if call.agent != agent.id), got.entry.at)

    def _ways_of_notice(self, agent: Agent, got: Mention) -> list[_Way]:
        names = self._reporters(got)
        if names:
            senders = self._agents_named(names)
            if not senders:
                senders = [child for child in self._session.children(agent) if child.kind == "workflow"]
            return self._reports(senders, got) or [_Way("tool")]
        # The phrase is in Claude Code's words around the reports, which may repeat what the agent called its task.
        if not got.call and self._said_earlier(got):
            return []
        return [_Way("tool")]

    def _said_earlier(self, got: Mention) -> bool:
        return any(mention.is_said and mention.index < got.index for mention in self._mentions[got.agent])

    def _reporters(self, got: Mention) -> list[str]:
        """Return the names on the reports in this text that have the phrase."""
        return [name for name, report in reports_in(self._read(got.ref)) if self._phrase.find(report)]

    def _reports(self, senders: Iterable[Agent], got: Mention) -> list[_Way]:
        """Return a way for each sender that had answered with the phrase by then."""
        answers = (_latest(self._answers(sender), got.entry.at) for sender in senders)
        return [_Way("result", answer) for answer in answers if answer]

    def _answers(self, agent: Agent) -> list[Mention]:
        """Return what the agent said that can have been handed back."""
        said = [mention for mention in self._mentions[agent.id] if mention.is_said]
        handed_back = [mention for mention in said if mention.entry.action == "answer"]
        if handed_back:
            return handed_back
        return [mention for mention in said if not mention.entry.name or mention.entry.name in ANSWERING_TOOLS]

    def _agents_named(self, names: Iterable[str]) -> list[Agent]:
        return [agent for agent in map(self._agent_named, names) if agent]

    def _agent_named(self, name: str) -> Agent | None:
        agent_id = MAIN if name == TEAM_LEAD else name
        return self._session.agents.get(agent_id) or self._teammates.get(name)


def _add_arrival(arrivals: dict[object, Arrival], way: _Way, got: Mention) -> None:
    """Keep one arrival for each source: a report comes twice in auto mode, and a file may be read again and again."""
    key = _source_key(way, got)
    earlier = arrivals.get(key)
    if earlier is None:
        arrivals[key] = Arrival(how=way.how, agent=got.agent, index=got.index, got=got, sent=way.sent)
    elif got.entry.name in INSTRUCTIONS and earlier.got.entry.name not in INSTRUCTIONS:
        # CLAUDE.md tells the user more than any other piece of the set-up.
        arrivals[key] = Arrival(how=way.how, agent=got.agent, index=earlier.index, got=got, sent=way.sent)


def _source_key(way: _Way, got: Mention) -> object:
    if way.sent:
        return way.sent.agent, way.sent.index
    if got.call:
        return way.how, got.call.path or got.call.digest
    return way.how, None


def _is_opening_message(agent: Agent, got: Mention) -> bool:
    """Say whether this is a message that a subagent got before its first request."""
    if got.entry.kind != "message" or agent.parent is None:
        return False
    return not any(entry.request for entry in agent.work.trail.entries[: got.index])


def _latest(mentions: Iterable[Mention], at: float) -> Mention | None:
    earlier = (mention for mention in mentions if mention.entry.at <= at)
    return max(earlier, key=lambda mention: (mention.entry.at, mention.index), default=None)
