"""Reads one session, a little or all at a time, from where the store says that anybody last got to."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

from msgspec import msgpack
from msgspec.structs import replace

from agenttop.claude.layout import agent_of, is_transcript, session_id
from agenttop.claude.liveness import LifeSigns
from agenttop.model.agent import MAIN
from agenttop.model.session import Liveness, Session
from agenttop.sessions import cached_session, session_files
from agenttop.sessions.cached_entries import CachedEntries
from agenttop.sessions.cached_session import CachedSession
from agenttop.sessions.store import Blob
from agenttop.sessions.workers import helping, shares_of

if TYPE_CHECKING:
    from agenttop.claude.transcripts.assemble import Assembler
    from agenttop.claude.transcripts.evidence import Verdict
    from agenttop.claude.transcripts.records import Stream
    from agenttop.sessions.resources import SharedResources
    from agenttop.sessions.session_file import SessionFile

Progress = Callable[[float], object]  # Is told the share that is done.


class SessionReader:
    """While the figures in the store still hold, it reads nothing else."""

    def __init__(self, resources: SharedResources, path: str, kept: bytes | None) -> None:
        self.path, self.id = path, session_id(path)
        self.files = session_files.SessionFiles(path)
        self._resources = resources
        self._figures = cached_session.unpack(kept, CachedEntries(resources.store, path)) if kept else None
        self._was_kept = kept is not None
        self._teammates = self._figures.teammates if self._figures else {}
        self._assembler: Assembler | None = None  # Until the figures no longer hold.
        self._past: tuple[Assembler, dict[str, Mapping[str, Stream]]] | None = None
        self._judged: object = None  # The files, as they were for the figures.
        self.has_news = False

    @property
    def is_behind(self) -> bool:
        if self._assembler:
            return bool(self.files.due or self.files.changed)
        if self._figures is None or self._figures.stamp != self._stamp():
            return True
        session = self._figures.session
        return session.main.work.environment != self._resources.environments.of(session.cwd)

    @property
    def progress(self) -> float | None:
        """The share of the session's bytes that has been read, or None when all have."""
        if not (self._assembler and self.files.due):
            return None
        return 1 - sum(map(self.files.unread_bytes, self.files.due)) / max(1, self.files.size)

    def scan(self, paths: Iterable[str] | None = None) -> None:
        """Look for files that are new, changed or gone."""
        locator = self._resources.locator
        self.files.owners = locator.panes_of(self.path, self._teammates)
        self.files.scan([self.path, *(locator.files_of(self.path) if paths is None else paths), *self.files.owners])

    def read(self, seconds: float) -> bool:
        """Read what changed, for about that long at most. True if there was anything."""
        if not self.is_behind:
            return False
        self._resume()
        deadline = time.monotonic() + seconds
        while self.files.due:
            self.files.read_piece(next(iter(self.files.due)))
            if time.monotonic() > deadline:
                break
        self._pass_on()
        return True

    def read_all(self, progress: Progress | None = None, alone: bool = False) -> None:
        if not self.is_behind:
            return
        self._resume()
        due = self.files.due
        fresh = {} if alone else {path: self.files.found[path][1] for path in due if path not in self.files.read}
        if theirs := shares_of(fresh, head_start=0.1)[1:]:
            others = {path for share in theirs for path in share}
            with helping([partial(session_files.read_apart, share) for share in theirs]) as results:
                self._read_each([path for path in due if path not in others], progress)
                self._pass_on()
                for result in results:
                    self.files.adopt(msgpack.decode(result, type=dict[str, bytes]), is_saved=False)
        while due or self.files.changed:
            self._read_each(list(due), progress)
            self._pass_on()

    def liveness(self, now: float) -> Liveness:
        return self._resources.liveness(self.id, map(session_id, self.files.owners), self._signs(), now)

    def stored(self) -> Session:
        assert self._figures is not None
        return self._figures.session

    def kept(self, now: float) -> Session | None:
        """The session as the store has it, if that still holds."""
        return (
            self.stored()
            if self._figures and not self.is_behind and self._figures.hold_under(self.liveness(now))
            else None
        )

    def snapshot(self, liveness: Liveness, now: float, continuations: Mapping[str, Verdict] | None = None) -> Session:
        """It holds no text, and still what it inherited."""
        self._past = None
        if self._assembler is None and self._figures and self._figures.hold_under(liveness) and not continuations:
            return self._figures.session
        if self._assembler is None:
            self._resume()
            self.read_all(alone=True)
        session = self._assembled(self._resume(), liveness, now, continuations or {})
        if not (continuations or self.is_behind):
            self.has_news = True
            self._figures = CachedSession(
                stamp=(0, 0), signs=self._signs(), judged_at=now, teammates=self._teammates, session=session
            )
            self._judged = dict(self.files.found)
        return session

    def snapshot_at(
        self, moment: float, liveness: Liveness, now: float, continuations: Mapping[str, Verdict]
    ) -> Session:
        """From the rows written up to that moment."""
        from agenttop.claude.transcripts import replay

        assembler, cuts = self._past = self._past or (self._new_assembler(), {})
        for path in cuts.keys() - self._all().keys():
            del cuts[path]
            self._put(assembler, path, {})
        for path, file in self._all().items():
            streams = file.transcript.streams if file.transcript else {}
            cut = {agent: replay.until(stream, moment) for agent, stream in streams.items()}
            if cut != cuts.get(path):
                self._put(assembler, path, cut)
                cuts[path] = cut
        return self._assembled(assembler, liveness, now, continuations)

    def moments(self) -> tuple[float, ...]:
        from agenttop.claude.transcripts import replay

        return replay.moments(self._streams())

    def blobs(self, with_files: bool = True) -> list[Blob]:
        """What the store lacks, as of the last snapshot. The figures come first."""
        if not self.has_news or self._figures is None or self.is_behind or self._judged != self.files.found:
            return []
        self.has_news = False
        try:
            packed = cached_session.pack(replace(self._figures, stamp=self._stamp()))
            parts = self.files.pack_unsaved() if with_files or self._was_kept else {}
        except UnicodeError:
            return []
        rest = (Blob(kind="files", key=self.path, part=path, data=data) for path, data in parts.items())
        return [Blob(kind="figures", key=self.path, data=packed), *rest]

    def save(self) -> None:
        if blobs := self.blobs():
            self._resources.store.put(blobs)
            if not self._was_kept:
                self._was_kept = True
                self._resources.store.forget_deleted()

    def _stamp(self) -> tuple[int, int]:
        return self.files.stamp, self._resources.price_stamp

    def _resume(self) -> Assembler:
        if self._assembler is None:
            self._assembler = self._new_assembler()
            if self._was_kept:
                self.files.adopt(self._resources.store.get_parts("files", self.path), is_saved=True)
        return self._assembler

    def _new_assembler(self) -> Assembler:
        from agenttop.claude.transcripts.assemble import Assembler  # Not needed while the figures hold.

        return Assembler(self.path, self._resources.prices.of, self._resources.environments.of)

    def _all(self) -> dict[str, SessionFile]:
        self._resume()
        self.read_all(alone=True)
        return self.files.read

    def _streams(self) -> Iterator[Stream]:
        return (
            stream for file in self._all().values() if file.transcript for stream in file.transcript.streams.values()
        )

    def _read_each(self, paths: list[str], progress: Progress | None) -> None:
        due, done = self.files.due, 0
        total = sum(map(self.files.unread_bytes, paths)) if progress else 0
        for path in paths:
            size = self.files.unread_bytes(path) if progress else 0
            while path in due:
                self.files.read_piece(path)
                if progress:
                    progress((done + size - self.files.unread_bytes(path) * (path in due)) / max(1, total))
            done += size

    def _pass_on(self) -> None:
        """To the assembler, what has changed in the files."""
        assembler, changed, self.files.changed = self._resume(), self.files.changed, set()
        for path in changed:
            file = self.files.read.get(path)
            self._put(assembler, path, file.transcript.streams if file and file.transcript else {})
        main = self.files.read.get(self.path) if self.path in changed else None
        if main and main.transcript and (teammates := main.transcript.teammates()) != self._teammates:
            self._teammates = teammates
            self.scan()

    def _put(self, assembler: Assembler, path: str, streams: Mapping[str, Stream]) -> None:
        file = self.files.read.get(path)
        assembler.put(path, streams, file.sidecar if file else None)

    def _signs(self) -> LifeSigns:
        if self._assembler is None and self._figures:
            return self._figures.signs
        transcripts = [file.transcript for file in self.files.read.values() if file.transcript]
        mains = [each for each in transcripts if each.owner == MAIN and each.opened_at and is_transcript(each.path)]
        closed = bool(mains) and max(mains, key=lambda each: each.last_at).closed
        return LifeSigns(closed=closed, last_at=max([each.last_at for each in transcripts], default=0.0))

    def _assembled(
        self, assembler: Assembler, liveness: Liveness, now: float, continuations: Mapping[str, Verdict]
    ) -> Session:
        unreadable = {agent_of(path) for path in self.files.faults() if is_transcript(path)}
        main = self.files.read.get(self.path)
        return replace(
            assembler.session(liveness, now, unreadable, continuations),
            damage=self.files.damage(),
            unknown=self.files.unknown(),
            opened=(main.transcript.opened_at or None) if main and main.transcript else None,
            panes=tuple(self.files.owners),
        )
