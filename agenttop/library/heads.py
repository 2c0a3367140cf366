"""What can be told of a transcript from its two ends, without reading it."""

import os
from collections.abc import Iterable
from contextlib import suppress

from msgspec import msgpack
from msgspec.structs import replace

from agenttop.claude.transcripts.repair import decoded, records_on
from agenttop.claude.transcripts.schema import PARTICULARS, Particulars, seconds_of
from agenttop.claude.values import Signature, signature
from agenttop.library.store import Blob, Store, is_text
from agenttop.library.tail import Rewritten, Tail
from agenttop.model.record import Record

_HEAD_BYTES, _FIRST_PIECE = 1 << 20, 1 << 13
_TAIL_BYTES = (1 << 14, 1 << 18, 1 << 26)


class Head(Record, frozen=True, kw_only=True):
    """From its first message."""

    signature: Signature = (0, 0, 0)
    session: str = ""
    cwd: str = ""
    uuid: str = ""
    at: float = 0.0
    last_at: float | None = None  # Until somebody has asked.
    teammate: str = ""  # `NAME@TEAM`, for one in a pane of its own.


_decode = msgpack.Decoder(dict[str, Head]).decode


class Heads:
    """Kept in the store folder by folder, since a project can have thousands of transcripts."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folders: dict[str, dict[str, Head]] = {}
        self._changed: set[str] = set()

    def prepare(self, folders: Iterable[str]) -> None:
        """Fetches several folders' at once."""
        if wanted := [folder for folder in folders if folder not in self._folders]:
            kept = self._store.get_many("heads", wanted)
            self._folders |= {folder: _decode(kept[folder]) if folder in kept else {} for folder in wanted}

    def of(self, path: str) -> Head:
        folder, _, name = path.rpartition(os.sep)
        if folder not in self._folders:
            self.prepare([folder])
        try:
            now = signature(os.stat(path))
            if (head := self._folders[folder].get(name)) is None or head.signature != now:
                head = self._folders[folder][name] = _read_head(path, now)
                self._changed.add(folder)
        except (OSError, ValueError, Rewritten):
            return Head()
        return head

    def last_at(self, path: str) -> float:
        """By its records, since copying changes a file's time. 0 if it has none, or cannot be read."""
        if (head := self.of(path)).last_at is None:
            folder, _, name = path.rpartition(os.sep)
            head = self._folders[folder][name] = replace(head, last_at=_last_time(path, head.signature[1]))
            self._changed.add(folder)
        return head.last_at or 0.0

    def save(self) -> None:
        blobs: list[Blob] = []
        while self._changed:
            heads = self._folders[folder := self._changed.pop()]
            with suppress(OSError, UnicodeError):
                data = msgpack.encode({name: heads[name] for name in os.listdir(folder) if name in heads})
                blobs += [Blob(kind="heads", key=folder, data=data)] * is_text(folder)
        self._store.put(blobs)


def _rows(data: bytes) -> Iterable[Particulars]:
    for line in data.split(b"\n"):
        if row := decoded(line, PARTICULARS):
            yield row
        elif line:
            yield from filter(None, (decoded(line[start:end], PARTICULARS) for start, end in records_on(line)[0]))


def _read_head(path: str, now: Signature) -> Head:
    found: list[Particulars] = []

    def take(data: bytes, end: int, _: int) -> int:
        for row in _rows(data[:end]):
            if row.type in ("user", "assistant"):
                found.append(row)
                break
        return 0

    tail = Tail()
    while tail.read(path, take, max(_FIRST_PIECE, tail.offset)) and not found and tail.offset < _HEAD_BYTES:
        pass
    row = found[0] if found else Particulars()
    is_teammate = row.team_name and row.agent_name not in ("", "team-lead")
    return Head(
        signature=now,
        session=row.session_id or "",
        cwd=row.cwd,
        uuid=row.uuid,
        at=seconds_of(row.timestamp),
        teammate=f"{row.agent_name}@{row.team_name}" if is_teammate else "",
    )


def _last_time(path: str, size: int) -> float:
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
