"""Keeps every session of every project current. Only what has changed is read again."""

from __future__ import annotations

import os
import time

from agenttop.claude.layout import is_subagent_file, is_transcript, projects_folder, session_id
from agenttop.features.board.session_summary import RECENT_SECONDS
from agenttop.model.session import Session
from agenttop.sessions.bulk_reading import SaveBatch, combine, open_readers
from agenttop.sessions.locator import SessionPaths
from agenttop.sessions.reader import SessionReader
from agenttop.sessions.repository import SessionRepository

_READERS_OPENED_AT_ONCE = 64


class SessionIndex:
    """`scan`, `note_change` and `review` make sessions pending, `catch_up` reads them, and `history` gives the result.

    A session is known by the path of its main transcript.
    """

    def __init__(self, repository: SessionRepository) -> None:
        self._repository = repository
        self._files: SessionPaths = {}
        self._paths_by_id: dict[str, str] = {}
        self._readers: dict[str, SessionReader] = {}
        self._pending: dict[str, float] = {}  # This has when each session that must be read was written to.
        self._sessions: dict[str, Session] = {}  # Each is as its own files show it.
        self._with_continuations: dict[str, Session] = {}
        self._history: list[Session] | None = None
        self._has_read_since_scan = False

    @property
    def is_behind(self) -> bool:
        return bool(self._pending)

    @property
    def unread(self) -> int:
        """The number of sessions that have yet to be read for the first time."""
        return len(self._files) - len(self._sessions)

    @property
    def unread_until(self) -> float:
        """When the newest of the sessions that have yet to be read was written to, or 0 if there is none."""
        return max([at for path, at in self._pending.items() if path not in self._sessions], default=0.0)

    def scan(self) -> bool:
        """Look at every file. Return True if a session that was up to date turns out to have changed."""
        self._files = self._repository.locator.sessions()
        self._paths_by_id = {session_id(path): path for path in self._files}
        self._forget_deleted()
        found_change = False
        for path, files in self._files.items():
            reader = self._readers.get(path)
            if reader:
                reader.scan(files)
            if path in self._pending:
                continue
            if reader is None:
                self._pending[path] = max(map(_written_at, files))
            elif reader.is_behind:
                self._pending[path] = _written_at(path)
                found_change = True
        if self._has_read_since_scan:
            self._forget_recent_continuations()
            self._has_read_since_scan = False
        return found_change

    def note_change(self, path: str) -> bool:
        """Take note that a file has changed. Return False if it takes a scan to say what that means."""
        names = os.path.relpath(path, projects_folder(self._repository.world.claude_dir)).split(os.sep)
        if len(names) < 2:
            return False
        _project, session_name, *_ = names
        session_path = self._paths_by_id.get(session_id(session_name))
        if not os.path.exists(path):
            return session_path is None
        if not (is_transcript(path) or is_subagent_file(path)):
            return True
        if session_path is None:
            return False
        files = self._files[session_path]
        if session_path not in self._readers:
            return path in files
        if path not in files:
            if not is_subagent_file(path):
                return False
            files.append(path)
        self._check_file(path, session_path)
        return True

    def review(self) -> None:
        """Find the sessions that have changed with no file to say so, because a process ended or time passed."""
        now = self._repository.world.clock()
        for path, session in self._sessions.items():
            may_change = session.liveness.live or session.id in self._repository.registry or session.panes
            if may_change and path not in self._pending and self._readers[path].cached_if_current(now) is None:
                self._pending[path] = session.last_at or 0.0

    def catch_up(self, seconds: float, live_only: bool = False) -> None:
        """Read pending sessions for about that long."""
        deadline = time.monotonic() + seconds
        order = self._reading_order(live_only)
        batch = SaveBatch(self._repository)
        for index, path in enumerate(order):
            if path not in self._readers:
                self._open_readers(order[index : index + _READERS_OPENED_AT_ONCE])
            if _read_until(self._readers[path], deadline):
                self._finish(path, batch)
            if batch.is_full:
                batch.flush()
            if time.monotonic() > deadline:
                break
        batch.flush()

    def history(self) -> list[Session]:
        """Return the sessions read so far, each response counted once. It is the same list while nothing changes."""
        if self._history is None:
            self._history = combine(self._repository, self._sessions.values(), self._add_continuations)
        return self._history

    def save(self) -> None:
        """Store how far the live sessions have been read. The others were stored as they were read."""
        if history := self._repository.history:
            live = [self._readers[path] for path, session in self._sessions.items() if session.liveness.live]
            history.keep([sighting for reader in live for sighting in reader.sightings()])
        self._repository.store.put([blob for reader in self._readers.values() for blob in reader.take_unsaved()])
        self._repository.header_cache.save()

    def _forget_deleted(self) -> None:
        known = self._readers.keys() | self._pending.keys()
        for path in known - self._files.keys():
            for by_path in (self._readers, self._sessions, self._with_continuations, self._pending):
                by_path.pop(path, None)
            self._history = None

    def _forget_recent_continuations(self) -> None:
        """Have them looked for again, since a lost agent may have turned up in a later session."""
        recent = self._repository.world.clock() - RECENT_SECONDS
        for path, session in list(self._with_continuations.items()):
            if (session.last_at or 0) >= recent:
                del self._with_continuations[path]
        self._history = None

    def _check_file(self, path: str, session_path: str) -> None:
        """Tell the file's own session, and its lead's if it is a teammate's file."""
        for reader in self._readers.values():
            if reader.path == session_path or path in reader.files.owners:
                reader.files.check([path])
                self._pending[reader.path] = time.time()

    def _reading_order(self, live_only: bool) -> list[str]:
        """Put the sessions that have a process first, and then the newest. If none has, `live_only` is ignored."""
        registered = []
        others = []
        for path in sorted(self._pending, key=self._pending.__getitem__, reverse=True):
            if session_id(path) in self._repository.registry:
                registered.append(path)
            else:
                others.append(path)
        if live_only and registered:
            return registered
        return registered + others

    def _open_readers(self, paths: list[str]) -> None:
        unopened = {path: self._files[path] for path in paths if path not in self._readers}
        for reader in open_readers(self._repository, unopened):
            self._readers[reader.path] = reader

    def _finish(self, path: str, batch: SaveBatch) -> None:
        """Take the snapshot of a session that has been read to its end, and store it if it has ended."""
        reader = self._readers[path]
        now = self._repository.world.clock()
        session = reader.snapshot(reader.liveness(now), now)
        packed = None if session.liveness.live else batch.add(reader, is_live=False)
        if packed:
            # A reader that starts from the packed session holds no entries.
            reader = SessionReader(self._repository, path, packed)
            reader.scan(self._files[path])
            self._readers[path] = reader
            session = reader.cached()
        del self._pending[path]
        if session is not self._sessions.get(path):
            self._sessions[path] = session
            self._with_continuations.pop(path, None)
            self._history = None
            self._has_read_since_scan = True

    def _add_continuations(self, session: Session) -> Session:
        path = session.path
        if path not in self._with_continuations:
            if continuations := self._repository.continuations_of(session, self._files):
                session = self._readers[path].snapshot(session.liveness, self._repository.world.clock(), continuations)
            self._with_continuations[path] = session
        return self._with_continuations[path]


def _read_until(reader: SessionReader, deadline: float) -> bool:
    """Return True if the session was read to its end in time."""
    while reader.read_piece():
        if time.monotonic() > deadline and reader.is_behind:
            return False
    return True


def _written_at(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0.0
