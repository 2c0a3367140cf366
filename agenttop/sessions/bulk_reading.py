"""The steps of reading many sessions, which the commands (`all_sessions`) and the board's index share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from agenttop.model.session import Session
from agenttop.sessions.branches import counted_once
from agenttop.sessions.locator import SessionPaths
from agenttop.sessions.reader import SessionReader
from agenttop.sessions.resources import SharedResources
from agenttop.sessions.store import Blob

if TYPE_CHECKING:
    from agenttop.sessions.history.keeper import Sighting

_BATCH_BYTES = 4 << 20  # About this much is written to the store at once.
_BATCH_SESSIONS = 500  # Each turn at the history waits for the disk, but a long one holds up other processes.
_WORTH_RESUMING_BYTES = 8 << 20  # A smaller session that has ended is stored without its files' entries.


def open_readers(resources: SharedResources, sessions: SessionPaths) -> Iterator[SessionReader]:
    """Yield a scanned reader for each session. One query fetches what the store has of them all."""
    stored = resources.store.get_many("session", sessions)
    for path, files in sessions.items():
        reader = SessionReader(resources, path, stored.pop(path, None))
        reader.scan(files)
        yield reader


class SaveBatch:
    """Collects sessions that have been read, to write them to the store and the history in few transactions."""

    def __init__(self, resources: SharedResources) -> None:
        self._resources = resources
        self._sightings: list[Sighting] = []
        self._blobs: list[Blob] = []
        self._bytes = 0

    @property
    def is_full(self) -> bool:
        return self._bytes > _BATCH_BYTES or len(self._sightings) >= _BATCH_SESSIONS

    def add(self, reader: SessionReader, is_live: bool) -> bytes | None:
        """Add the reader's last snapshot, and return it packed. Return None if there is nothing to store.

        A reader that is made from the packed session holds no entries, which saves most of the memory.
        """
        sightings = reader.sightings()
        if reader.has_unsaved_snapshot:
            sightings = [sighting.without_session() for sighting in sightings]
        self._sightings += sightings
        blobs = reader.take_unsaved(with_files=is_live or reader.files.size > _WORTH_RESUMING_BYTES)
        self._blobs += blobs
        self._bytes += sum([len(blob.data) for blob in blobs])
        return blobs[0].data if blobs else None

    def flush(self) -> None:
        if history := self._resources.history:
            history.keep(self._sightings)
        self._resources.store.put(self._blobs)
        self._sightings = []
        self._blobs = []
        self._bytes = 0


def combine(
    resources: SharedResources, sessions: Iterable[Session], add_continuations: Callable[[Session], Session]
) -> list[Session]:
    """Work out what sessions that were read one by one mean for one another.

    Files that hold no message are dropped, and so is a teammate's session, which is part of its lead's. Agents that
    went on in a later session get their status from there, and each response is counted once.
    """
    sessions = list(sessions)
    teammate_paths = {path for session in sessions for path in session.panes}
    combined = []
    for session in sessions:
        if (session.last_at or session.damage) and session.path not in teammate_paths:
            combined.append(add_continuations(session))
    return counted_once(combined, resources.prices.of)
