"""Every session of every project, kept current. Only what has changed is read again."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from agenttop.claude.layout import is_subagent_file, is_transcript, projects_folder, session_id
from agenttop.claude.liveness import read_registry
from agenttop.features.board.session_summary import RECENT_SECONDS
from agenttop.model.session import Session
from agenttop.sessions.all_sessions import BATCH_BYTES, blobs_of, own_sessions
from agenttop.sessions.branches import counted_once
from agenttop.sessions.locator import SessionPaths
from agenttop.sessions.reader import SessionReader
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.store import Blob

_FETCHED_AT_ONCE = 64


class SessionIndex:
    def __init__(self, repository: SessionRepository) -> None:
        self._repository = repository
        self._files: SessionPaths = {}
        self._paths: dict[str, str] = {}  # By id.
        self._readers: dict[str, SessionReader] = {}
        self._alone: dict[str, Session] = {}  # As their own files say,
        self._whole: dict[str, Session] = {}  # and with how their agents went on in later sessions.
        self._due: dict[str, float] = {}  # With when each was written to.
        self._history: list[Session] | None = None
        self._has_moved = False  # Since the last scan.

    @property
    def is_behind(self) -> bool:
        return bool(self._due)

    @property
    def unread(self) -> int:
        return len(self._files) - len(self._alone)

    def scan(self) -> bool:
        """Looks at every file. True if one that had been read has changed."""
        self._files, has_changed = self._repository.locator.sessions(), False
        self._paths = {session_id(path): path for path in self._files}
        for path in (self._readers.keys() | self._due.keys()) - self._files.keys():
            for known in (self._readers, self._alone, self._whole, self._due):
                known.pop(path, None)
            self._history = None
        for path, files in self._files.items():
            if reader := self._readers.get(path):
                reader.scan(files)
                has_changed |= reader.is_behind and path not in self._due
            if (reader is None or reader.is_behind) and path not in self._due:
                self._due[path] = _written_at(path)
        if self._has_moved:  # A lost agent may have turned up in a later session.
            recent = self._repository.world.clock() - RECENT_SECONDS
            self._whole = {path: each for path, each in self._whole.items() if (each.last_at or 0) < recent}
            self._history, self._has_moved = None, False
        return has_changed

    def notice(self, path: str) -> bool:
        """That a file has changed. False if it takes a scan to say whose it is."""
        names = os.path.relpath(path, projects_folder(self._repository.world.claude_dir)).split(os.sep)
        if len(names) < 2:
            return False
        own = self._paths.get(session_id(names[1]))
        if not os.path.exists(path):
            return own is None
        if not (is_transcript(path) or is_subagent_file(path)):
            return True
        if own is None or own not in self._readers:
            return own is not None and path in self._files[own]
        if path not in self._files[own]:
            if not is_subagent_file(path):
                return False
            self._files[own].append(path)
        for key, reader in self._readers.items():
            if key == own or path in reader.files.owners:
                reader.files.check([path])
                self._due[key] = time.time()
        return True

    def read_registry(self) -> None:
        self._repository.registry = read_registry(self._repository.world.claude_dir)

    def review(self) -> None:
        """Processes end and verdicts ripen, with no file to say so."""
        now, registry = self._repository.world.clock(), self._repository.registry
        for path, session in self._alone.items():
            may_change = session.liveness.live or session.id in registry or session.panes
            if may_change and path not in self._due and self._readers[path].kept(now) is None:
                self._due[path] = session.last_at or 0.0

    def catch_up(self, seconds: float, live_only: bool = False) -> None:
        """For about that long: the registered sessions first, then the newest."""
        repository, deadline = self._repository, time.monotonic() + seconds
        order = sorted(self._due, key=lambda path: (session_id(path) not in repository.registry, -self._due[path]))
        if live_only:
            order = [path for path in order if session_id(path) in repository.registry] or order
        batch: list[Blob] = []
        for index, path in enumerate(order):
            if path not in self._readers:
                self._begin(order[index : index + _FETCHED_AT_ONCE])
            batch += self._read(path, deadline)
            if time.monotonic() > deadline or sum([len(blob.data) for blob in batch]) > BATCH_BYTES:
                break
        repository.store.put(batch)

    def history(self) -> list[Session]:
        """Those read so far, each response counted once. It is the same list while nothing changes."""
        if self._history is None:
            own = own_sessions(self._alone.values())
            self._history = counted_once([self._with_sequels(session) for session in own], self._repository.prices.of)
        return self._history

    def save(self) -> None:
        """How far the live ones have been read."""
        self._repository.store.put([blob for reader in self._readers.values() for blob in reader.blobs()])
        self._repository.header_cache.save()

    def _begin(self, paths: list[str]) -> None:
        paths = [path for path in paths if path not in self._readers]
        kept = self._repository.store.get_many("figures", paths)
        for path in paths:
            reader = self._readers[path] = SessionReader(self._repository, path, kept.get(path))
            reader.scan(self._files[path])

    def _read(self, path: str, deadline: float) -> list[Blob]:
        """Returns what the store should be given."""
        reader, now = self._readers[path], self._repository.world.clock()
        while reader.read(0):
            if time.monotonic() > deadline and reader.is_behind:
                return []
        session, blobs = reader.snapshot(reader.liveness(now), now), []
        if not session.liveness.live and (blobs := blobs_of(reader, session)):
            # Read back from its figures, a session lets go of its entries.
            reader = self._readers[path] = SessionReader(self._repository, path, blobs[0].data)
            reader.scan(self._files[path])
            session = reader.stored()
        del self._due[path]
        if session is not self._alone.get(path):
            self._alone[path], self._history, self._has_moved = session, None, True
            self._whole.pop(path, None)
        return blobs

    def _with_sequels(self, session: Session) -> Session:
        if (path := session.path) not in self._whole:
            continuations, now = self._repository.continuations_of(session, self._files), self._repository.world.clock()
            self._whole[path] = (
                self._readers[path].snapshot(session.liveness, now, continuations) if continuations else session
            )
        return self._whole[path]


def _written_at(path: str) -> float:
    with suppress(OSError):
        return os.path.getmtime(path)
    return 0.0
