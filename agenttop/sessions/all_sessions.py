"""Reads every session of a project, or of all projects, once."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from msgspec import msgpack
from msgspec.structs import replace

from agenttop.claude.layout import session_id
from agenttop.model.session import Session
from agenttop.sessions.bulk_reading import SaveBatch, combine, open_readers
from agenttop.sessions.locator import SessionPaths
from agenttop.sessions.reader import Progress, SessionReader
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.workers import decode_result, run_in_workers, split_work
from agenttop.world import World

_SESSION_BYTES = 64 << 10  # To assemble and store even a tiny session takes as long as to read this much.


class _ReadSession(NamedTuple):
    """A session that has just been read, and its form in the store."""

    session: Session
    packed: bytes | None  # It is None if the session cannot be stored.
    reader: SessionReader


def read_all_sessions(
    repository: SessionRepository, everywhere: bool, progress: Progress | None = None, with_entries: bool = False
) -> list[Session]:
    """Return this project's sessions, or every project's, newest first and with each response counted once.

    `with_entries` keeps in memory the entries of those that have to be read, for a caller that would read them again.
    """
    ids = None if everywhere else set(map(session_id, repository.project().transcripts()))
    paths = repository.locator.sessions(ids)
    separate = read_separately(repository, paths, progress, with_entries)
    sessions = combine(repository, separate, partial(_add_continuations, repository, paths))
    repository.header_cache.save()
    repository.store.forget_deleted(paths)
    return sorted(sessions, key=lambda session: (-(session.last_at or 0), session.path))


def other_sessions(repository: SessionRepository, world: World, known: Container[str]) -> Iterator[Session]:
    """Yield the sessions of that world's project whose paths are not `known`, each as its own files show it."""
    ids = {session_id(path) for path in repository.project(world).transcripts() if path not in known}
    paths = repository.locator.sessions(ids) if ids else {}
    return read_separately(repository, paths, None)


def read_separately(
    repository: SessionRepository, paths: SessionPaths, progress: Progress | None = None, with_entries: bool = False
) -> Iterator[Session]:
    """Yield the sessions whose cached copies are current, and then the rest as they are read."""
    now = repository.world.clock()
    outdated: dict[str, SessionReader] = {}
    sightings = []
    for reader in open_readers(repository, paths):
        if session := reader.cached_if_current(now):
            sightings += reader.sightings()
            yield session
        else:
            outdated[reader.path] = reader
    if repository.history:
        repository.history.keep(sightings)
    yield from _read_outdated(repository, paths, outdated, progress, with_entries)


def _read_outdated(
    repository: SessionRepository,
    paths: SessionPaths,
    outdated: dict[str, SessionReader],
    progress: Progress | None,
    with_entries: bool,
) -> Iterator[Session]:
    """Share the sessions among processes. A reader leaves `outdated` when it is used, which frees its entries."""
    sizes = {path: reader.files.size + _SESSION_BYTES for path, reader in outdated.items()}
    own_share, *worker_shares = split_work(sizes)
    world = _world_for_workers(repository)
    jobs = []
    for share in worker_shares:
        jobs.append(partial(_read_in_worker, world, {path: paths[path] for path in share}, with_entries))

    total_bytes = max(1, sum(sizes[path] for path in own_share))
    done_bytes = 0
    progress_within_session = progress if len(own_share) == 1 else None
    with run_in_workers(jobs) as results:
        readers = (outdated.pop(path) for path in own_share)
        for read in _read_and_save(repository, readers, progress_within_session, use_workers=not jobs):
            yield read.session if with_entries else _without_entries(repository, read)
            done_bytes += sizes[read.session.path]
            if progress:
                progress(done_bytes / total_bytes)
        for session in _unpacked(repository, results):
            yield session
            del outdated[session.path]

    # What is left was given to a worker that failed, or that could not pack it.
    for read in _read_and_save(repository, outdated.values()):
        yield _without_entries(repository, read)


def _world_for_workers(repository: SessionRepository) -> World:
    if repository.history and repository.history.fault:
        return replace(repository.world, history=None)
    return repository.world


def _unpacked(repository: SessionRepository, results: Iterable[bytes]) -> Iterator[Session]:
    for result in results:
        for path, packed in decode_result(result).items():
            yield SessionReader(repository, path, packed).cached()


def _read_and_save(
    repository: SessionRepository,
    readers: Iterable[SessionReader],
    progress: Progress | None = None,
    use_workers: bool = False,
) -> Iterator[_ReadSession]:
    batch = SaveBatch(repository)
    now = repository.world.clock()
    try:
        for reader in readers:
            reader.read_all(progress, use_workers)
            session = reader.snapshot(reader.liveness(now), now)
            packed = batch.add(reader, session.liveness.live)
            if batch.is_full:
                batch.flush()
            yield _ReadSession(session, packed, reader)
    finally:
        batch.flush()


def _without_entries(repository: SessionRepository, read: _ReadSession) -> Session:
    """Return the session as unpacked again, which leaves its entries in the store and out of memory."""
    if read.packed is None:
        return read.session
    return SessionReader(repository, read.session.path, read.packed).cached()


def _read_in_worker(world: World, paths: SessionPaths, with_entries: bool) -> bytes:
    """Read and store these sessions in a worker process, and return them packed, by path."""
    repository = SessionRepository(world)
    packed = {}
    for read in _read_and_save(repository, open_readers(repository, paths)):
        if read.packed:
            packed[read.session.path] = read.reader.pack_with_entries() if with_entries else read.packed
    if repository.history and repository.history.fault:
        packed = {}  # The parent then reads them itself, and learns of the fault.
    return msgpack.encode(packed)


def _add_continuations(repository: SessionRepository, paths: SessionPaths, session: Session) -> Session:
    continuations = repository.continuations_of(session, paths)
    if not continuations:
        return session
    reader = repository.reader(session.path)
    reader.scan(paths[session.path])
    return reader.snapshot(session.liveness, repository.world.clock(), continuations)
