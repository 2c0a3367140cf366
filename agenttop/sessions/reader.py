"""Reads one session, a little or all at a time, going on from where the store says that reading last stopped."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from agenttop.claude.layout import agent_of, is_transcript, session_id
from agenttop.claude.liveness import LifeSigns
from agenttop.claude.values import Signature
from agenttop.model.session import Liveness, Session
from agenttop.sessions import cached_session
from agenttop.sessions.cached_entries import CachedEntries
from agenttop.sessions.cached_session import CachedSession, Fingerprint
from agenttop.sessions.session_files import SessionFiles, read_in_worker
from agenttop.sessions.store import Blob
from agenttop.sessions.workers import decode_result, run_in_workers, split_work

if TYPE_CHECKING:
    from agenttop.claude.transcripts.assemble import Assembler
    from agenttop.claude.transcripts.evidence import Verdict
    from agenttop.sessions.history.keeper import Sighting
    from agenttop.sessions.resources import SharedResources
    from agenttop.sessions.rewinder import Rewinder

Progress = Callable[[float], object]  # It is called with the share of the work that is done.

_OWN_HEAD_START = 0.1  # This process takes this much more of the bytes, because workers have to pack what they read.


class SessionReader:
    """Turns one session's files into a `Session`: call `scan`, then `read_all`, then `snapshot`.

    It starts from the store's copy, and reads no transcript while that is current (see `cached_session`). Once the
    copy is outdated it makes an assembler, and from then on it follows the files themselves.
    """

    def __init__(self, resources: SharedResources, path: str, stored: bytes | None) -> None:
        self.path = path
        self.id = session_id(path)
        self.files = SessionFiles(path)
        self.has_unsaved_snapshot = False
        self._resources = resources
        self._is_in_store = stored is not None
        self._cached: CachedSession | None = None
        self._teammates: dict[str, float] = {}
        if stored:
            self._cached = cached_session.unpack(stored, CachedEntries(resources.store, path))
            self._teammates = self._cached.teammates
        self._assembler: Assembler | None = None
        self._rewinder: Rewinder | None = None
        self._files_at_snapshot: dict[str, Signature] | None = None

    @property
    def is_behind(self) -> bool:
        """Whether there is work to do, as of the last scan.

        While the reader relies on the cached session, that means that its inputs have changed. Once it follows the
        files, it means that one of them has changes that the assembler has not seen.
        """
        if self._assembler:
            return bool(self.files.pending or self.files.changed)
        if self._cached is None:
            return True
        environment = self._resources.environments.of(self._cached.session.cwd)
        return not self._cached.has_same_inputs(self._fingerprint(), environment)

    @property
    def progress(self) -> float | None:
        """The share of the session's bytes that has been read, or None when all have."""
        if not (self._assembler and self.files.pending):
            return None
        unread = sum(map(self.files.unread_bytes, self.files.pending))
        return 1 - unread / max(1, self.files.size)

    def cached_if_current(self, now: float) -> Session | None:
        """Return the cached session if it is still right, as of the last scan."""
        if self._cached is None or self.is_behind:
            return None
        if not self._cached.has_same_statuses(self.liveness(now)):
            return None
        return self._cached.session

    def cached(self) -> Session:
        """Return the cached session unchecked. This is for a caller that has just made it."""
        assert self._cached is not None
        return self._cached.session

    def liveness(self, now: float) -> Liveness:
        """Return whether the session's process, or a teammate's, is still running."""
        panes = map(session_id, self.files.owners)
        return self._resources.liveness(self.id, panes, self._life_signs(), now)

    def scan(self, paths: Iterable[str] | None = None) -> None:
        """Look for files that are new, changed or gone. Pass `paths` if the session's files are already listed."""
        locator = self._resources.locator
        self.files.owners = locator.teammate_files(self.path, self._teammates)
        if paths is None:
            paths = locator.files_of(self.path)
        self.files.scan([self.path, *paths, *self.files.owners])

    def read_piece(self) -> bool:
        """Read one piece of one file that has changed. Return False if there was nothing to do."""
        if not self.is_behind:
            return False
        self._ensure_assembler()
        if self.files.pending:
            self.files.read_piece(next(iter(self.files.pending)))
        self._pass_changes_to_assembler()
        return True

    def read_all(self, progress: Progress | None = None, use_workers: bool = True) -> None:
        """Read everything that has changed."""
        if not self.is_behind:
            return
        self._ensure_assembler()
        if use_workers:
            self._read_with_workers(progress)
        # The main transcript can name teammates, whose files are then pending too.
        while self.files.pending or self.files.changed:
            self._read_files(list(self.files.pending), progress)

    def snapshot(self, liveness: Liveness, now: float, continuations: Mapping[str, Verdict] | None = None) -> Session:
        """Return the session as read so far. It holds no text, and still includes any history that it inherited."""
        self._rewinder = None
        if self._assembler is None:
            if self._cached and self._cached.has_same_statuses(liveness) and not continuations:
                return self._cached.session
            self._load_files()
        session = self._assemble(self._ensure_assembler(), liveness, now, continuations or {})
        # Only a whole session that rests on its own files alone may be cached.
        if not continuations and not self.is_behind:
            self._cached = CachedSession(
                session=session, life_signs=self._life_signs(), assembled_at=now, teammates=self._teammates
            )
            self._files_at_snapshot = dict(self.files.on_disk)
            self.has_unsaved_snapshot = True
        return session

    def snapshot_at(
        self, moment: float, liveness: Liveness, now: float, continuations: Mapping[str, Verdict]
    ) -> Session:
        """Return the session as the rows written up to that moment show it."""
        from agenttop.sessions.rewinder import Rewinder  # Only a replay needs it.

        self._load_files()
        if self._rewinder is None:
            self._rewinder = Rewinder(self._new_assembler())
        self._rewinder.move_to(moment, self.files.loaded)
        return self._assemble(self._rewinder.assembler, liveness, now, continuations)

    def moments(self) -> tuple[float, ...]:
        """Return every time at which the session wrote something."""
        from agenttop.sessions.rewinder import moments_in  # Only a replay needs it.

        self._load_files()
        return moments_in(self.files.loaded)

    def take_unsaved(self, with_files: bool = True) -> list[Blob]:
        """Return what the store lacks as of the last snapshot, the session first, and count it as saved."""
        if self._cached is None or not self.has_unsaved_snapshot:
            return []
        # Today's fingerprint on an older snapshot would make that pass for current.
        if self.is_behind or self._files_at_snapshot != self.files.on_disk:
            return []
        self.has_unsaved_snapshot = False
        try:
            session = cached_session.pack(replace(self._cached, fingerprint=self._fingerprint()))
            files = self.files.pack_unsaved() if with_files or self._is_in_store else {}
        except UnicodeError:
            return []
        blobs = [Blob(kind="session", key=self.path, data=session)]
        blobs += [Blob(kind="files", key=self.path, part=path, data=data) for path, data in files.items()]
        return blobs

    def pack_with_entries(self) -> bytes:
        """Return the last snapshot with all its entries, for another process. `take_unsaved` must have packed it."""
        assert self._cached is not None
        return cached_session.pack(self._cached, with_entries=True)

    def sightings(self) -> list[Sighting]:
        """Return the last snapshot for the history. There is none if no history is kept, or the files have moved on."""
        history = self._resources.history
        if history is None or self._cached is None or self.is_behind:
            return []
        if self._assembler and self._files_at_snapshot != self.files.on_disk:
            return []
        return [history.sighting(self._cached.session, self.files)]

    def save(self) -> None:
        """Write the last snapshot to the history and the store. A first save also clears out deleted sessions."""
        if history := self._resources.history:
            history.keep(self.sightings())
        blobs = self.take_unsaved()
        if not blobs:
            return
        self._resources.store.put(blobs)
        if not self._is_in_store:
            self._is_in_store = True
            self._resources.store.forget_deleted()

    def _fingerprint(self) -> Fingerprint:
        return Fingerprint(files=self.files.checksum, prices=self._resources.price_stamp)

    def _ensure_assembler(self) -> Assembler:
        """Stop relying on the cached session, and take up each file from where the store says it was left."""
        if self._assembler is None:
            self._assembler = self._new_assembler()
            if self._is_in_store:
                self.files.restore(self._resources.store.get_parts("files", self.path), is_saved=True)
        return self._assembler

    def _new_assembler(self) -> Assembler:
        from agenttop.claude.transcripts.assemble import Assembler  # A current cached session needs no assembler.

        return Assembler(self.path, self._resources.prices.of, self._resources.environments.of)

    def _load_files(self) -> None:
        """Have every file's entries in memory, even if the cached session is current."""
        self._ensure_assembler()
        self.read_all(use_workers=False)

    def _read_with_workers(self, progress: Progress | None) -> None:
        """Share the unread files among processes if that pays. Whatever a worker fails to read stays pending."""
        files = self.files
        unread = {path: files.unread_bytes(path) for path in files.pending if path not in files.loaded}
        _, *worker_shares = split_work(unread, head_start=_OWN_HEAD_START)
        if not worker_shares:
            return
        given_away = {path for share in worker_shares for path in share}
        with run_in_workers([partial(read_in_worker, share) for share in worker_shares]) as results:
            self._read_files([path for path in files.pending if path not in given_away], progress)
            for result in results:
                files.restore(decode_result(result), is_saved=False)

    def _read_files(self, paths: list[str], progress: Progress | None) -> None:
        self.files.read_to_end(paths, progress)
        self._pass_changes_to_assembler()

    def _pass_changes_to_assembler(self) -> None:
        assembler = self._ensure_assembler()
        changed = self.files.take_changed()
        for path in changed:
            if file := self.files.loaded.get(path):
                assembler.put(path, file.streams, file.sidecar)
            else:
                assembler.put(path, {}, None)
        if self.path in changed:
            self._scan_if_teammates_changed()

    def _scan_if_teammates_changed(self) -> None:
        main = self.files.main_transcript()
        if main is None:
            return
        teammates = main.teammates()
        if teammates != self._teammates:
            self._teammates = teammates
            self.scan()

    def _life_signs(self) -> LifeSigns:
        if self._assembler is None and self._cached:
            return self._cached.life_signs
        return self.files.life_signs()

    def _assemble(
        self, assembler: Assembler, liveness: Liveness, now: float, continuations: Mapping[str, Verdict]
    ) -> Session:
        unreadable = {agent_of(path) for path in self.files.faults() if is_transcript(path)}
        main = self.files.main_transcript()
        return replace(
            assembler.session(liveness, now, unreadable, continuations),
            damage=self.files.damage(),
            unknown=self.files.unknown_rows(),
            opened=main.opened_at if main and main.opened_at else None,
            panes=tuple(self.files.owners),
        )
