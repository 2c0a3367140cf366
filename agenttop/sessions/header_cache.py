"""What can be told of a transcript from its two ends, without reading it."""

import os
from collections.abc import Iterable
from contextlib import suppress

from msgspec import msgpack
from msgspec.structs import replace

from agenttop.claude.values import Signature, signature
from agenttop.model.record import Record
from agenttop.sessions.store import Blob, Store, is_text
from agenttop.sessions.tail import Rewritten


class TranscriptHeader(Record, frozen=True, kw_only=True):
    """From its first message."""

    signature: Signature = (0, 0, 0)
    session: str = ""
    cwd: str = ""
    uuid: str = ""
    at: float = 0.0
    last_at: float | None = None  # Until somebody has asked.
    teammate: str = ""  # `NAME@TEAM`, for one in a pane of its own.


_decode = msgpack.Decoder(dict[str, TranscriptHeader]).decode


class HeaderCache:
    """Kept in the store folder by folder, since a project can have thousands of transcripts."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folders: dict[str, dict[str, TranscriptHeader]] = {}
        self._changed: set[str] = set()

    def prepare(self, folders: Iterable[str]) -> None:
        """Fetches several folders' at once."""
        if wanted := [folder for folder in folders if folder not in self._folders]:
            kept = self._store.get_many("heads", wanted)
            self._folders |= {folder: _decode(kept[folder]) if folder in kept else {} for folder in wanted}

    def of(self, path: str) -> TranscriptHeader:
        folder, _, name = path.rpartition(os.sep)
        if folder not in self._folders:
            self.prepare([folder])
        try:
            now = signature(os.stat(path))
            if (head := self._folders[folder].get(name)) is None or head.signature != now:
                from agenttop.sessions.transcript_ends import read_header  # Not needed while all are in the store.

                head = self._folders[folder][name] = read_header(path, now)
                self._changed.add(folder)
        except (OSError, ValueError, Rewritten):
            return TranscriptHeader()
        return head

    def first_cwd(self, path: str) -> str:
        """A session's first message never changes, so a file whose head is known is not looked at again."""
        folder, _, name = path.rpartition(os.sep)
        known = self._folders.get(folder, {}).get(name)
        return known.cwd if known and known.cwd else self.of(path).cwd

    def last_at(self, path: str) -> float:
        """By its records, since copying changes a file's time. 0 if it has none, or cannot be read."""
        if (head := self.of(path)).last_at is None:
            from agenttop.sessions.transcript_ends import read_last_time

            folder, _, name = path.rpartition(os.sep)
            head = self._folders[folder][name] = replace(head, last_at=read_last_time(path, head.signature[1]))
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
