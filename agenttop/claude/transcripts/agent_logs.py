"""One log for each agent, however its rows are spread over files, with each response credited once."""

from __future__ import annotations

from collections.abc import Container, Mapping

from msgspec.structs import asdict, replace

from agenttop.claude.layout import MODEL_CALLS, SIDE_QUESTIONS
from agenttop.claude.transcripts.agent_log import AgentLog
from agenttop.claude.transcripts.records import Stream, StreamFacts
from agenttop.cost.credit import credit, merged
from agenttop.model.agent import MAIN
from agenttop.model.entry import Entry


class AgentLogs:
    def __init__(self) -> None:
        self.logs: dict[str, AgentLog] = {}
        self._files: dict[str, Mapping[str, Stream]] = {}
        self._pieces: dict[str, dict[str, Stream]] = {}  # By agent, then by file.
        self._whole: dict[str, Stream] = {}
        self._touched: set[str] = set()
        self._holders: dict[str, str] = {}  # Each response, with the first agent that was seen to hold it.
        self._contested: set[str] = set()
        self._corrections: dict[str, object] = {}

    def put(self, path: str, streams: Mapping[str, Stream]) -> None:
        """A file's streams have changed. There are none if it has gone."""
        for agent in self._files.get(path, ()):
            del self._pieces[agent][path]
            self._touched.add(agent)
        self._files[path] = dict(streams)
        for agent, stream in streams.items():
            self._pieces.setdefault(agent, {})[path] = stream
            self._touched.add(agent)

    def catch_up(self) -> set[str]:
        """Returns the agents whose logs changed, came or went."""
        touched, self._touched = self._touched, set()
        for agent in touched:
            if pieces := self._pieces[agent]:
                self._whole[agent] = stream = _joined(list(pieces.values()))
                self._note_copies(agent, stream)
            else:
                self._whole.pop(agent, None)
                self.logs.pop(agent, None)
        streams = {agent: self._whole[agent] for agent in touched if agent in self._whole}
        if touched and self._contested:
            streams |= self._credited(touched)
        for agent, stream in streams.items():
            log = self.logs.get(agent)
            if log is None or log.entries is not stream.entries:
                log = self.logs[agent] = AgentLog(stream)
            log.catch_up(stream)
        return touched.union(streams)

    def _note_copies(self, agent: str, stream: Stream) -> None:
        holders = self._holders
        if holders.keys().isdisjoint(stream.requests):
            holders.update(dict.fromkeys(stream.requests, agent))
        elif others := {holders.setdefault(key, agent) for key in stream.requests} - {agent}:
            self._contested |= {agent, *others}
        if agent.startswith(SIDE_QUESTIONS) and any(request.echo for request in stream.requests.values()):
            self._contested |= {agent, *self._pieces}  # Its ids do not tell whom it replays.

    def _credited(self, touched: Container[str]) -> dict[str, Stream]:
        """The streams that copies bear on, where that or the stream itself has changed."""

        def seniority(agent: str) -> tuple[bool, bool, float, str]:
            requests = self._whole[agent].requests.values()
            return agent != MAIN, agent in replaying, max((each.at for each in requests), default=0), agent

        replaying = {agent for agent in self._contested if agent.startswith(SIDE_QUESTIONS)}
        order = sorted(self._contested & self._whole.keys(), key=seniority)
        found = credit(((agent, self._whole[agent].requests.values()) for agent in order), replaying)
        streams = {}
        for agent in order:
            stream, copies = self._whole[agent], found.copies.get(agent, {})
            raised = {key: request for key, request in found.raised.items() if key in stream.requests}
            if agent in touched or self._corrections.get(agent, ({}, {})) != (copies, raised):
                stream = replace(stream, requests=stream.requests | raised) if raised else stream
                streams[agent] = _without(stream, copies) if copies else stream
            self._corrections[agent] = copies, raised
        return streams


def _joined(pieces: list[Stream]) -> Stream:
    """An agent's pieces, which may overlap. What `progress` rows relay counts only if it has no file."""
    if len(pieces) == 1:
        return pieces[0]
    pieces.sort(key=lambda piece: (piece.path.endswith(MODEL_CALLS), _begun(piece), piece.path))
    facts = StreamFacts(**{name: value for piece in pieces for name, value in asdict(piece.facts).items() if value})
    facts.cwd = next((piece.facts.cwd for piece in pieces if piece.facts.cwd), None)
    if any(piece.entries and not piece.relayed for piece in pieces):
        pieces = [piece for piece in pieces if not piece.relayed]
    first, *later = sorted(pieces, key=lambda piece: not piece.entries)
    whole = replace(first, facts=facts, requests=dict(first.requests))
    for piece in later:
        for key, request in piece.requests.items():
            whole.requests[key] = merged(whole.requests[key], request) if key in whole.requests else request
        whole.notices = whole.notices + piece.notices
        if piece.entries:
            known = set(map(_identity, whole.entries))
            more = [replace(entry, file=piece.path) for entry in piece.entries if _identity(entry) not in known]
            whole.agent, whole.entries = None, whole.entries + more
            whole.spawns, whole.outcomes = piece.spawns | whole.spawns, whole.outcomes | piece.outcomes
    return whole


def _begun(piece: Stream) -> float:
    return next((entry.at for entry in piece.entries if entry.at and entry.kind != "setup"), 0.0)


def _identity(entry: Entry) -> object:
    return entry.at, entry.kind, entry.size, entry.call, entry.digest


def _without(stream: Stream, copies: Container[str]) -> Stream:
    """Drop the copied responses, with their results and the messages that led to them."""
    kept: list[Entry] = []
    messages: list[Entry] = []
    copying = False
    for entry in stream.entries:
        if entry.request:
            copying = entry.request in copies
            kept += [] if copying else messages
            messages = []
        if entry.kind in ("message", "notice", "summary"):
            messages.append(entry)
        elif not copying:
            kept.append(entry)
    calls = {entry.call for entry in kept if entry.kind == "call"}
    return replace(
        stream,
        agent=None,
        entries=kept + messages,
        requests={key: request for key, request in stream.requests.items() if key not in copies},
        spawns={call: spawn for call, spawn in stream.spawns.items() if call in calls},
    )
