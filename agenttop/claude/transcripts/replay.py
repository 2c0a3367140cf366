"""This module cuts a session's streams off at a moment, so that they fold into the state of that moment."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec.structs import replace

from agenttop.claude.transcripts.records import Stream

_UNSEEN = ("setup", "tools", "aside")


def moments(streams: Iterable[Stream]) -> tuple[float, ...]:
    """Return every time at which something that the screen shows was written."""
    times: set[float] = set()
    for stream in streams:
        times.update([entry.at for entry in stream.entries if entry.kind not in _UNSEEN])
        times.update([notice.at for notice in stream.notices])
        times.update([request.at for request in stream.requests.values()])
    return tuple(sorted(times - {0.0}))


def until(stream: Stream, at: float) -> Stream:
    """Return a stream as it was at a time. A response counts in full from its first row on."""
    entries = [entry for entry in stream.entries if entry.at <= at]
    has_exited = all(entry.at <= at for entry in stream.entries if entry.kind == "exit")
    return replace(
        stream,
        agent=stream.agent if len(entries) == len(stream.entries) else None,
        facts=stream.facts if has_exited else replace(stream.facts, cost=None),
        entries=entries,
        requests={key: request for key, request in stream.requests.items() if request.at <= at},
        spawns={call: spawn for call, spawn in stream.spawns.items() if spawn.at <= at},
        outcomes={call: outcome for call, outcome in stream.outcomes.items() if outcome.at <= at},
        notices=[notice for notice in stream.notices if notice.at <= at],
    )
