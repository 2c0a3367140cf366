"""Reads a transcript's first message and its last time, and nothing in between."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress

from agenttop.claude.tools import TEAM_LEAD
from agenttop.claude.transcripts.repair import decoded, records_on
from agenttop.claude.transcripts.schema import RARE_FIELDS, RareFields, may_have_a_time, seconds_of, times_in
from agenttop.claude.values import Signature, open_regular, read_at
from agenttop.sessions.header_cache import TranscriptHeader
from agenttop.sessions.tail import Rewritten, Tail

_FIRST_PIECE_BYTES = 8 << 10
_MOST_HEADER_BYTES = 1 << 20
_END_BYTES = (16 << 10, 256 << 10, 64 << 20)  # Ever more of the end is read, until it holds a time.


def read_header(path: str, signature: Signature) -> TranscriptHeader:
    """Return what the first message says. Raises OSError, ValueError or Rewritten."""
    row = _first_message(path)
    is_teammate = row.team_name and row.agent_name not in ("", TEAM_LEAD)
    return TranscriptHeader(
        signature=signature,
        session=row.session_id or "",
        cwd=row.cwd,
        uuid=row.uuid,
        at=seconds_of(row.timestamp),
        teammate=f"{row.agent_name}@{row.team_name}" if is_teammate else "",
    )


def read_last_time(path: str, size: int) -> float:
    """Return the latest time among the last rows, or 0 if there is none."""
    times = [0.0]

    def collect_times(data: bytes, end: int, _offset: int) -> int:
        times.extend(seconds_of(row.timestamp) for row in _rows(data[:end]))
        return 0

    with suppress(OSError, Rewritten):
        for length in _END_BYTES:
            tail = Tail(offset=max(0, size - length))
            while tail.read(path, collect_times):
                pass
            if any(times) or length >= size:
                break
    return max(times)


def ends_before(path: str, moment: float) -> bool:
    """Say whether the last rows are surely older than that, without decoding them. Raises OSError or ValueError."""
    file, size = open_regular(path)
    try:
        for length in _END_BYTES:
            data = read_at(file, max(0, size - length), length)
            # A row that is cut short may show only the time of something that it quotes.
            start = 0 if length >= size else data.find(b"\n") + 1 or len(data)
            if times := times_in(data, start):
                return max(times) < moment
            if length >= size:
                return not may_have_a_time(data)  # Many files are empty, or hold only a summary.
    finally:
        os.close(file)
    return False


def _first_message(path: str) -> RareFields:
    """Return a blank row if there is no message near the start."""
    messages: list[RareFields] = []

    def find_message(data: bytes, end: int, _offset: int) -> int:
        for row in _rows(data[:end]):
            if row.type in ("user", "assistant"):
                messages.append(row)
                break
        return 0

    tail = Tail()
    has_more = True
    while has_more and not messages and tail.offset < _MOST_HEADER_BYTES:
        # Each piece is as large as all before it.
        has_more = tail.read(path, find_message, max(_FIRST_PIECE_BYTES, tail.offset))
    return messages[0] if messages else RareFields()


def _rows(data: bytes) -> Iterator[RareFields]:
    for line in data.split(b"\n"):
        if row := decoded(line, RARE_FIELDS):
            yield row
        elif line:
            # A damaged line can still hold whole records.
            spans, _ = records_on(line)
            for start, end in spans:
                if row := decoded(line[start:end], RARE_FIELDS):
                    yield row
