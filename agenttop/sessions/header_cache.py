"""Caches what can be told of a transcript from its two ends, without reading all of it."""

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
    """What a transcript's first message says. It is current while the file has the same signature."""

    signature: Signature = (0, 0, 0)
    session: str = ""
    cwd: str = ""
    uuid: str = ""
    at: float = 0.0
    last_at: float | None = None  # The time of the last row is read only when somebody asks for it.
    teammate: str = ""  # This is `NAME@TEAM` for a teammate in a pane of its own.


_decode_folder = msgpack.Decoder(dict[str, TranscriptHeader]).decode


class HeaderCache:
    """Keeps headers in the store folder by folder, since a project can have thousands of transcripts."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folders: dict[str, dict[str, TranscriptHeader]] = {}  # The inner key is a file's name.
        self._unsaved_folders: set[str] = set()

    def preload(self, folders: Iterable[str]) -> None:
        """Fetch these folders' headers from the store in one query."""
        wanted = [folder for folder in folders if folder not in self._folders]
        if not wanted:
            return
        stored = self._store.get_many("headers", wanted)
        for folder in wanted:
            self._folders[folder] = _decode_folder(stored[folder]) if folder in stored else {}

    def of(self, path: str) -> TranscriptHeader:
        """Return the transcript's current header, which is blank if the file cannot be read."""
        folder, _, name = path.rpartition(os.sep)
        if folder not in self._folders:
            self.preload([folder])
        header = self._folders[folder].get(name)
        try:
            current = signature(os.stat(path))
            if header is None or header.signature != current:
                from agenttop.sessions.transcript_ends import read_header  # Stored headers need no decoder.

                header = read_header(path, current)
                self._remember(path, header)
        except (OSError, ValueError, Rewritten):
            return TranscriptHeader()
        return header

    def first_cwd(self, path: str) -> str:
        """Return the folder of the first message. That never changes, so a known file is not looked at again."""
        folder, _, name = path.rpartition(os.sep)
        header = self._folders.get(folder, {}).get(name)
        if header and header.cwd:
            return header.cwd
        return self.of(path).cwd

    def last_at(self, path: str) -> float:
        """Return the time of the last row, or 0. The file's own time will not do, since copying changes it."""
        header = self.of(path)
        if header.last_at is not None:
            return header.last_at
        from agenttop.sessions.transcript_ends import read_last_time  # Stored headers need no decoder.

        _, size, _ = header.signature
        last_at = read_last_time(path, size)
        self._remember(path, replace(header, last_at=last_at))
        return last_at

    def save(self) -> None:
        """Store the folders that have new headers, leaving out the files that have been deleted."""
        blobs = []
        while self._unsaved_folders:
            folder = self._unsaved_folders.pop()
            if not is_text(folder):
                continue
            headers = self._folders[folder]
            with suppress(OSError, UnicodeError):
                present = {name: headers[name] for name in os.listdir(folder) if name in headers}
                blobs.append(Blob(kind="headers", key=folder, data=msgpack.encode(present)))
        self._store.put(blobs)

    def _remember(self, path: str, header: TranscriptHeader) -> None:
        folder, _, name = path.rpartition(os.sep)
        self._folders[folder][name] = header
        self._unsaved_folders.add(folder)
