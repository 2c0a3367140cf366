"""Every session of a project, or of all projects."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from functools import partial

from msgspec import msgpack

from agenttop.claude.layout import session_id
from agenttop.library.branches import counted_once
from agenttop.library.reader import Progress, SessionReader
from agenttop.library.sessions import Library
from agenttop.library.shelf import Sessions
from agenttop.library.store import Blob
from agenttop.library.workers import helping, shares_of
from agenttop.model.session import Session
from agenttop.world import World

BATCH_BYTES = 4 << 20  # Of what is put into the store at once.
_WORTH_RESUMING_BYTES = 8 << 20  # Of a smaller session that has ended, only the figures are kept.


def history(library: Library, everywhere: bool, progress: Progress | None = None) -> list[Session]:
    """Newest first, with each response counted once."""
    sessions = find_sessions(library, everywhere)
    return as_history(library, sessions, each_alone(library, sessions, progress))


def other_sessions(library: Library, world: World, known: Container[str]) -> Iterator[Session]:
    """Those of that world's project, but for the known ones. Each is as its own files say."""
    ids = {session_id(path) for path in library.project(world).transcripts() if path not in known}
    return each_alone(library, library.shelf.sessions(ids) if ids else {})


def find_sessions(library: Library, everywhere: bool) -> Sessions:
    return library.shelf.sessions(None if everywhere else set(map(session_id, library.project().transcripts())))


def as_history(library: Library, sessions: Sessions, read: Iterable[Session]) -> list[Session]:
    """What the sessions mean for one another."""
    whole = [_with_sequels(library, session, sessions) for session in own_sessions(read)]
    library.heads.save()
    library.store.forget_deleted(sessions)
    return sorted(counted_once(whole, library.prices.of), key=lambda session: (-(session.last_at or 0), session.path))


def own_sessions(read: Iterable[Session]) -> list[Session]:
    """Files that hold no message are no session, and nor is a teammate's."""
    read = list(read)
    panes = {path for session in read for path in session.panes}
    return [session for session in read if (session.last_at or session.damage) and session.path not in panes]


def blobs_of(reader: SessionReader, session: Session) -> list[Blob]:
    return reader.blobs(with_files=session.liveness.live or reader.files.size > _WORTH_RESUMING_BYTES)


def each_alone(library: Library, sessions: Sessions, progress: Progress | None = None) -> Iterator[Session]:
    """Those whose stored figures hold first, then the rest as they are read."""
    kept, now = library.store.get_many("figures", sessions), library.world.clock()
    due: dict[str, SessionReader] = {}
    for path, files in sessions.items():
        reader = SessionReader(library, path, kept.pop(path, None))
        reader.scan(files)
        if session := reader.kept(now):
            yield session
        else:
            due[path] = reader
    sizes = {path: reader.files.size for path, reader in due.items()}
    ours, *theirs = shares_of(sizes)
    jobs = [partial(_read_apart, library.world, {path: sessions[path] for path in share}) for share in theirs]
    with helping(jobs) as results:
        total, done = sum(sizes[path] for path in ours), 0
        readers = (due.pop(path) for path in ours)
        for reader, figures in _read(library, readers, progress if len(ours) == 1 else None, alone=bool(theirs)):
            yield _slim(library, reader, figures, now)
            done += sizes[reader.path]
            if progress:
                progress(done / max(1, total))
        for result in results:
            for path, figures in msgpack.decode(result, type=dict[str, bytes]).items():
                yield SessionReader(library, path, figures).stored()
                del due[path]
    yield from (_slim(library, *pair, now) for pair in _read(library, due.values(), None, alone=True))


def _slim(library: Library, reader: SessionReader, figures: bytes | None, now: float) -> Session:
    """Read back from its figures, a session lets go of its entries."""
    return (
        SessionReader(library, reader.path, figures).stored() if figures else reader.snapshot(reader.liveness(now), now)
    )


def _read(
    library: Library, readers: Iterable[SessionReader], progress: Progress | None, alone: bool
) -> Iterator[tuple[SessionReader, bytes | None]]:
    batch: list[Blob] = []
    size, now = 0, library.world.clock()
    try:
        for reader in readers:
            reader.read_all(progress, alone)
            batch += (blobs := blobs_of(reader, reader.snapshot(reader.liveness(now), now)))
            if (size := size + sum([len(blob.data) for blob in blobs])) > BATCH_BYTES:
                library.store.put(batch)
                batch, size = [], 0
            yield reader, blobs[0].data if blobs else None
    finally:
        library.store.put(batch)


def _read_apart(world: World, sessions: Sessions) -> bytes:
    """For another process to do."""
    library = Library(world)
    kept = library.store.get_many("figures", sessions)

    def readers() -> Iterator[SessionReader]:
        for path, files in sessions.items():
            reader = SessionReader(library, path, kept.pop(path, None))
            reader.scan(files)
            yield reader

    return msgpack.encode({reader.path: data for reader, data in _read(library, readers(), None, alone=True) if data})


def _with_sequels(library: Library, session: Session, near: Sessions) -> Session:
    if not (sequels := library.sequels_of(session, near)):
        return session
    reader = library.reader(session.path)
    reader.scan(near[session.path])
    return reader.snapshot(session.liveness, library.world.clock(), sequels)
