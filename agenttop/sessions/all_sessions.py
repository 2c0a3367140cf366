"""Every session of a project, or of all projects."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from functools import partial

from msgspec import msgpack

from agenttop.claude.layout import session_id
from agenttop.model.session import Session
from agenttop.sessions.branches import counted_once
from agenttop.sessions.locator import SessionPaths
from agenttop.sessions.reader import Progress, SessionReader
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.store import Blob
from agenttop.sessions.workers import helping, shares_of
from agenttop.world import World

BATCH_BYTES = 4 << 20  # Of what is put into the store at once.
_WORTH_RESUMING_BYTES = 8 << 20  # Of a smaller session that has ended, only the figures are kept.


def read_all_sessions(
    repository: SessionRepository, everywhere: bool, progress: Progress | None = None
) -> list[Session]:
    """Newest first, with each response counted once."""
    sessions = find_sessions(repository, everywhere)
    return as_history(repository, sessions, each_alone(repository, sessions, progress))


def other_sessions(repository: SessionRepository, world: World, known: Container[str]) -> Iterator[Session]:
    """Those of that world's project, but for the known ones. Each is as its own files say."""
    ids = {session_id(path) for path in repository.project(world).transcripts() if path not in known}
    return each_alone(repository, repository.locator.sessions(ids) if ids else {})


def find_sessions(repository: SessionRepository, everywhere: bool) -> SessionPaths:
    return repository.locator.sessions(None if everywhere else set(map(session_id, repository.project().transcripts())))


def as_history(repository: SessionRepository, sessions: SessionPaths, read: Iterable[Session]) -> list[Session]:
    """What the sessions mean for one another."""
    whole = [_with_sequels(repository, session, sessions) for session in own_sessions(read)]
    repository.header_cache.save()
    repository.store.forget_deleted(sessions)
    return sorted(
        counted_once(whole, repository.prices.of), key=lambda session: (-(session.last_at or 0), session.path)
    )


def own_sessions(read: Iterable[Session]) -> list[Session]:
    """Files that hold no message are no session, and nor is a teammate's."""
    read = list(read)
    panes = {path for session in read for path in session.panes}
    return [session for session in read if (session.last_at or session.damage) and session.path not in panes]


def blobs_of(reader: SessionReader, session: Session) -> list[Blob]:
    return reader.blobs(with_files=session.liveness.live or reader.files.size > _WORTH_RESUMING_BYTES)


def each_alone(
    repository: SessionRepository, sessions: SessionPaths, progress: Progress | None = None
) -> Iterator[Session]:
    """Those whose stored figures hold first, then the rest as they are read."""
    kept, now = repository.store.get_many("figures", sessions), repository.world.clock()
    due: dict[str, SessionReader] = {}
    for path, files in sessions.items():
        reader = SessionReader(repository, path, kept.pop(path, None))
        reader.scan(files)
        if session := reader.kept(now):
            yield session
        else:
            due[path] = reader
    sizes = {path: reader.files.size for path, reader in due.items()}
    ours, *theirs = shares_of(sizes)
    jobs = [partial(_read_apart, repository.world, {path: sessions[path] for path in share}) for share in theirs]
    with helping(jobs) as results:
        total, done = sum(sizes[path] for path in ours), 0
        readers = (due.pop(path) for path in ours)
        for reader, figures in _read(repository, readers, progress if len(ours) == 1 else None, alone=bool(theirs)):
            yield _slim(repository, reader, figures, now)
            done += sizes[reader.path]
            if progress:
                progress(done / max(1, total))
        for result in results:
            for path, figures in msgpack.decode(result, type=dict[str, bytes]).items():
                yield SessionReader(repository, path, figures).stored()
                del due[path]
    yield from (_slim(repository, *pair, now) for pair in _read(repository, due.values(), None, alone=True))


def _slim(repository: SessionRepository, reader: SessionReader, figures: bytes | None, now: float) -> Session:
    """Read back from its figures, a session lets go of its entries."""
    return (
        SessionReader(repository, reader.path, figures).stored()
        if figures
        else reader.snapshot(reader.liveness(now), now)
    )


def _read(
    repository: SessionRepository, readers: Iterable[SessionReader], progress: Progress | None, alone: bool
) -> Iterator[tuple[SessionReader, bytes | None]]:
    batch: list[Blob] = []
    size, now = 0, repository.world.clock()
    try:
        for reader in readers:
            reader.read_all(progress, alone)
            batch += (blobs := blobs_of(reader, reader.snapshot(reader.liveness(now), now)))
            if (size := size + sum([len(blob.data) for blob in blobs])) > BATCH_BYTES:
                repository.store.put(batch)
                batch, size = [], 0
            yield reader, blobs[0].data if blobs else None
    finally:
        repository.store.put(batch)


def _read_apart(world: World, sessions: SessionPaths) -> bytes:
    """For another process to do."""
    repository = SessionRepository(world)
    kept = repository.store.get_many("figures", sessions)

    def readers() -> Iterator[SessionReader]:
        for path, files in sessions.items():
            reader = SessionReader(repository, path, kept.pop(path, None))
            reader.scan(files)
            yield reader

    return msgpack.encode(
        {reader.path: data for reader, data in _read(repository, readers(), None, alone=True) if data}
    )


def _with_sequels(repository: SessionRepository, session: Session, near: SessionPaths) -> Session:
    if not (continuations := repository.continuations_of(session, near)):
        return session
    reader = repository.reader(session.path)
    reader.scan(near[session.path])
    return reader.snapshot(session.liveness, repository.world.clock(), continuations)
