"""Reads a transcript's two ends."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from agenttop.claude.transcripts.repair import decoded, records_on
from agenttop.claude.transcripts.schema import PARTICULARS, RareFields, seconds_of
from agenttop.claude.values import Signature
from agenttop.sessions.header_cache import TranscriptHeader
from agenttop.sessions.tail import Rewritten, Tail

_HEAD_BYTES, _FIRST_PIECE = 1 << 20, 1 << 13
_TAIL_BYTES = (1 << 14, 1 << 18, 1 << 26)


def _rows(data: bytes) -> Iterable[RareFields]:
    for line in data.split(b"\n"):
        if row := decoded(line, PARTICULARS):
            yield row
        elif line:
            yield from filter(None, (decoded(line[start:end], PARTICULARS) for start, end in records_on(line)[0]))


def read_header(path: str, now: Signature) -> TranscriptHeader:
    found: list[RareFields] = []

    def take(data: bytes, end: int, _: int) -> int:
        for row in _rows(data[:end]):
            if row.type in ("user", "assistant"):
                found.append(row)
                break
        return 0

    tail = Tail()
    while tail.read(path, take, max(_FIRST_PIECE, tail.offset)) and not found and tail.offset < _HEAD_BYTES:
        pass
    row = found[0] if found else RareFields()
    is_teammate = row.team_name and row.agent_name not in ("", "team-lead")
    return TranscriptHeader(
        signature=now,
        session=row.session_id or "",
        cwd=row.cwd,
        uuid=row.uuid,
        at=seconds_of(row.timestamp),
        teammate=f"{row.agent_name}@{row.team_name}" if is_teammate else "",
    )


def read_last_time(path: str, size: int) -> float:
    times = [0.0]

    def take(data: bytes, end: int, _: int) -> int:
        times.extend(seconds_of(row.timestamp) for row in _rows(data[:end]))
        return 0

    with suppress(OSError, Rewritten):
        for length in _TAIL_BYTES:
            tail = Tail(offset=max(0, size - length))
            while tail.read(path, take):
                pass
            if any(times) or length >= size:
                break
    return max(times)
