"""A session's events up to a moment, for folding into the state of that moment."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from agenttop.claude.transcripts.events import Event
from agenttop.claude.transcripts.rows import Stream

Streams = Iterable[tuple[str, Stream]]


def moments(streams: Streams) -> tuple[float, ...]:
    return tuple(sorted({event.at for _, stream in streams for event in stream.events if event.at}))


class Cutter:
    """Hands back the same cut while it holds the same events, so that a step folds only what changed."""

    def __init__(self) -> None:
        self._cuts: dict[tuple[str, str], tuple[list[Event], Stream]] = {}

    def until(self, streams: Streams, at: float) -> Iterator[tuple[str, Stream]]:
        for agent, stream in streams:
            events = [event for event in stream.events if event.at <= at]
            source, cut = self._cuts.get((agent, stream.path), ([], stream))
            if source is not stream.events or len(cut.events) != len(events):
                cut = Stream(stream.path)
                cut.events, cut.relayed = events, stream.relayed
                self._cuts[agent, stream.path] = stream.events, cut
            yield agent, cut
