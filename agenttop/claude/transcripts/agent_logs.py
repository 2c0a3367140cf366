"""This module keeps one log for each agent, however its rows are spread over files.

A response that several agents hold a copy of is credited to one of them.
"""

from __future__ import annotations

from collections.abc import Container, Mapping

from msgspec.structs import asdict, replace

from agenttop.claude.layout import MODEL_CALLS, SIDE_QUESTIONS
from agenttop.claude.transcripts.agent_log import AgentLog
from agenttop.claude.transcripts.billing import add_request
from agenttop.claude.transcripts.records import Stream, StreamFacts
from agenttop.cost.credit import credit
from agenttop.model.agent import MAIN
from agenttop.model.entry import Entry


class AgentLogs:
    """This holds a session's logs, and brings them up to date as its files change."""

    def __init__(self) -> None:
        self.logs: dict[str, AgentLog] = {}
        self._files: dict[str, Mapping[str, Stream]] = {}
        self._pieces: dict[str, dict[str, Stream]] = {}  # By agent, then by file.
        self._whole: dict[str, Stream] = {}  # Each agent's pieces, joined.
        self._touched: set[str] = set()
        self._holders: dict[str, str] = {}  # Each response, with the first agent that was seen to hold it.
        self._contested: set[str] = set()  # The agents that may hold a response that another holds too.
        self._corrections: dict[str, object] = {}  # What crediting last changed in each agent's stream.

    def put(self, path: str, streams: Mapping[str, Stream]) -> None:
        """Note that a file's streams have changed. There are none if the file has gone."""
        for agent in self._files.get(path, ()):
            del self._pieces[agent][path]
            self._touched.add(agent)
        self._files[path] = dict(streams)
        for agent, stream in streams.items():
            self._pieces.setdefault(agent, {})[path] = stream
            self._touched.add(agent)

    def catch_up(self) -> set[str]:
        """Update the logs, and return the agents whose logs changed, came or went."""
        touched = self._touched
        self._touched = set()
        for agent in touched:
            if pieces := self._pieces[agent]:
                self._whole[agent] = _joined(list(pieces.values()))
                self._note_copies(agent, self._whole[agent])
            else:
                self._whole.pop(agent, None)
                self.logs.pop(agent, None)
        streams = {agent: self._whole[agent] for agent in touched if agent in self._whole}
        if touched and self._contested:
            streams |= self._credited(touched)
        for agent, stream in streams.items():
            log = self.logs.get(agent)
            if log is None or log.entries is not stream.entries:
                log = AgentLog(stream)
                self.logs[agent] = log
            log.catch_up(stream)
        return touched.union(streams)

    def _note_copies(self, agent: str, stream: Stream) -> None:
        """Mark the agents that share a response with this one as contested."""
        holders = self._holders
        if holders.keys().isdisjoint(stream.requests):
            holders.update(dict.fromkeys(stream.requests, agent))
        else:
            for key in stream.requests:
                holder = holders.setdefault(key, agent)
                if holder != agent:
                    self._contested |= {agent, holder}
        if agent.startswith(SIDE_QUESTIONS) and any(request.echo for request in stream.requests.values()):
            self._contested |= {agent, *self._pieces}  # Its ids do not tell whom it replays.

    def _credited(self, touched: Container[str]) -> dict[str, Stream]:
        """Return the contested streams without their copies, where the stream or its correction has changed."""
        replaying = {agent for agent in self._contested if agent.startswith(SIDE_QUESTIONS)}
        order = sorted(self._contested & self._whole.keys(), key=self._seniority)
        credited = credit(((agent, self._whole[agent].requests.values()) for agent in order), replaying)
        streams = {}
        for agent in order:
            stream = self._whole[agent]
            copies = credited.copies.get(agent, {})
            raised = {key: request for key, request in credited.raised.items() if key in stream.requests}
            if agent in touched or self._corrections.get(agent, ({}, {})) != (copies, raised):
                if raised:
                    stream = replace(stream, requests=stream.requests | raised)
                if copies:
                    stream = _without(stream, copies)
                streams[agent] = stream
            self._corrections[agent] = (copies, raised)
        return streams

    def _seniority(self, agent: str) -> tuple[bool, bool, float, str]:
        """Rank claims to a response: the main conversation first, side questions last, and others by their end."""
        last_request_at = max((request.at for request in self._whole[agent].requests.values()), default=0)
        return agent != MAIN, agent.startswith(SIDE_QUESTIONS), last_request_at, agent


def _joined(pieces: list[Stream]) -> Stream:
    """Join an agent's pieces, which may overlap. What `progress` rows relay counts only if the agent has no file."""
    if len(pieces) == 1:
        return pieces[0]
    pieces.sort(key=lambda piece: (piece.path.endswith(MODEL_CALLS), _begun_at(piece), piece.path))
    facts = _joined_facts(pieces)
    if any(piece.entries and not piece.relayed for piece in pieces):
        pieces = [piece for piece in pieces if not piece.relayed]
    first, *later = sorted(pieces, key=lambda piece: not piece.entries)
    whole = replace(first, facts=facts, requests=dict(first.requests))
    for piece in later:
        _extend(whole, piece)
    return whole


def _joined_facts(pieces: list[Stream]) -> StreamFacts:
    """Return the latest value of each fact, but the first working directory."""
    latest = {}
    for piece in pieces:
        for name, value in asdict(piece.facts).items():
            if value:
                latest[name] = value
    latest["cwd"] = next((piece.facts.cwd for piece in pieces if piece.facts.cwd), None)
    return StreamFacts(**latest)


def _extend(whole: Stream, piece: Stream) -> None:
    """Add a later piece. Only the requests change in place, because the rest is shared with the first piece."""
    for request in piece.requests.values():
        add_request(whole.requests, request)
    whole.notices = whole.notices + piece.notices
    if not piece.entries:
        return
    known = {_identity(entry) for entry in whole.entries}
    new_entries = [replace(entry, file=piece.path) for entry in piece.entries if _identity(entry) not in known]
    whole.agent = None
    whole.entries = whole.entries + new_entries
    whole.spawns = piece.spawns | whole.spawns
    whole.outcomes = whole.outcomes | piece.outcomes


def _begun_at(piece: Stream) -> float:
    return next((entry.at for entry in piece.entries if entry.at and entry.kind != "setup"), 0.0)


def _identity(entry: Entry) -> object:
    return entry.at, entry.kind, entry.size, entry.call, entry.digest


def _without(stream: Stream, copies: Container[str]) -> Stream:
    """Drop the copied responses, with their results and the messages that led to them."""
    own_entries: list[Entry] = []
    messages: list[Entry] = []  # These wait for the next response, whose fate they share.
    in_copy = False
    for entry in stream.entries:
        if entry.request:
            in_copy = entry.request in copies
            if not in_copy:
                own_entries += messages
            messages = []
        if entry.kind in ("message", "notice", "summary"):
            messages.append(entry)
        elif not in_copy:
            own_entries.append(entry)
    calls = {entry.call for entry in own_entries if entry.kind == "call"}
    return replace(
        stream,
        agent=None,
        entries=own_entries + messages,
        requests={key: request for key, request in stream.requests.items() if key not in copies},
        spawns={call: spawn for call, spawn in stream.spawns.items() if call in calls},
    )
