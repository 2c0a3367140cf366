"""One log for each agent, however its rows are spread over files, with each response credited once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from agenttop.claude.layout import SIDE_QUESTIONS
from agenttop.claude.transcripts.events import Billed, Event, Fact
from agenttop.claude.transcripts.log import Log
from agenttop.claude.transcripts.rows import Stream
from agenttop.model.agent import MAIN, Step
from agenttop.model.pause import Pause
from agenttop.model.usage import Pricer


class _Entry:
    """A log, and the lists of events that it was folded from."""

    def __init__(self, streams: list[Stream], price: Pricer) -> None:
        self.sources = [stream.events for stream in streams]
        self.lengths = [len(events) for events in self.sources]
        self.events = self.sources[0] if len(streams) == 1 else list(_joined(streams))
        self.log = Log(price, self.events)
        self.trimmed: tuple[frozenset[str], int, Log] | None = None

    def catch_up(self, streams: list[Stream]) -> bool:
        """Fold what was appended. False if the log has to be folded afresh."""
        if len(streams) == len(self.sources) == 1 and streams[0].events is self.events:
            if len(self.events) > self.lengths[0]:
                self.log.extend(self.events[self.lengths[0] :])
                self.lengths[0] = len(self.events)
            return True
        return [len(stream.events) for stream in streams] == self.lengths and all(
            stream.events is events for stream, events in zip(streams, self.sources, strict=True)
        )


class Ledger:
    def __init__(self, price: Pricer, pause: Pause) -> None:
        self._price, self._pause = price, pause
        self._entries: dict[str, _Entry] = {}

    def logs(self, every: Iterable[tuple[str, Stream]]) -> dict[str, Log]:
        found: dict[str, list[Stream]] = {}
        for agent, stream in every:
            found.setdefault(agent, []).append(stream)
        entries = {}
        for agent, streams in found.items():
            self._pause()
            if len(streams) > 1:
                streams.sort(
                    key=lambda stream: (
                        stream.path.endswith(".record"),
                        stream.events[0].at if stream.events else 0,
                        stream.path,
                    )
                )
            entry = self._entries.get(agent)
            entries[agent] = entry if entry and entry.catch_up(streams) else _Entry(streams, self._price)
        self._entries = entries
        return self._credited()

    def _credited(self) -> dict[str, Log]:
        logs = {agent: entry.log for agent, entry in self._entries.items()}
        held = [log.responses for log in logs.values()]
        if len(set().union(*held)) == sum(map(len, held)) and not any(a.startswith(SIDE_QUESTIONS) for a in logs):
            return logs
        owners: dict[str, Log] = {}
        for agent in sorted(logs, key=lambda a: (a != MAIN, a.startswith(SIDE_QUESTIONS), logs[a].last_at, a)):
            entry = self._entries[agent]
            copies = frozenset(owners.keys() & entry.log.responses.keys())
            for key in copies:
                owners[key].take_copy(entry.log.responses[key].request)
            if agent.startswith(SIDE_QUESTIONS):
                # A gateway's response is known by its row, and a replay may give that a new uuid.
                heard = {
                    (r.echo, size)
                    for log in set(owners.values())
                    for r in log.responses.values()
                    if r.echo
                    for size in (0, r.request.context)
                }
                copies |= {key for key, r in entry.log.responses.items() if (r.echo, r.request.context) in heard}
            if copies:
                if entry.trimmed is None or entry.trimmed[:2] != (copies, len(entry.events)):
                    entry.trimmed = copies, len(entry.events), Log(self._price, _without(entry.events, copies))
                logs[agent] = entry.trimmed[2]
            owners.update(dict.fromkeys(logs[agent].responses, logs[agent]))
        return logs


def _joined(streams: list[Stream]) -> Iterator[Event]:
    """An agent's pieces, which may overlap. What `progress` rows relay counts only if it has no file."""
    has_file = any(stream.events and not stream.relayed for stream in streams)
    earlier: set[object] = set()
    for stream in streams:
        if stream.relayed and has_file:
            yield from (event for event in stream.events if isinstance(event, Fact))
        else:
            yield from (event for event in stream.events if _identity(event) not in earlier)
            earlier.update(map(_identity, stream.events))


def _identity(event: Event) -> object:
    return (event.at, event.kind, event.summary, event.id) if isinstance(event, Step) else event


def _without(events: list[Event], copies: frozenset[str]) -> list[Event]:
    """Drop the copied responses, with their steps and the messages that led to them."""
    kept: list[Event] = []
    messages: list[Event] = []
    copying = False
    for event in events:
        if isinstance(event, Billed):
            copying = event.request.id in copies
            kept += [] if copying else messages
            messages = []
        if isinstance(event, Step) and event.kind in ("message", "notice"):
            messages.append(event)
        elif not copying or isinstance(event, Fact):
            kept.append(event)
    return kept + messages
