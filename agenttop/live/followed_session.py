"""The session on show: its reader, and what other sessions mean for it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agenttop.claude.layout import session_id
from agenttop.claude.liveness import Registration, awaiting_permission
from agenttop.model.session import Liveness, Session
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.text_resolver import TextResolver

if TYPE_CHECKING:
    from agenttop.claude.transcripts.evidence import Verdict


class FollowedSession:
    def __init__(self, repository: SessionRepository, transcript: str) -> None:
        self.reader = repository.reader(transcript)
        self.has_loaded, self.prices = False, repository.prices
        self._repository = repository
        self._text_resolver = TextResolver()
        self._family: list[Session] | None = None
        self._continuations: dict[str, Verdict] = {}

    def look_around(self, liveness: Liveness, now: float) -> bool:
        """At the other sessions, once this one has been read. True if they change what it shows."""
        repository, reader, before = self._repository, self.reader, (self._family or [], self._continuations)
        if self._family is None and repository.header_cache.of(reader.path).uuid:
            self._family = repository.family_of(reader.path)
        self._continuations, self.has_loaded = repository.continuations_of(reader.snapshot(liveness, now)), True
        return (self._family or [], self._continuations) != before

    def now(self, liveness: Liveness, now: float) -> Session:
        return self._shown(self.reader.snapshot(liveness, now, self._continuations))

    def at(self, moment: float, liveness: Liveness, now: float, at_end: bool) -> Session:
        return self._shown(self.reader.snapshot_at(moment, liveness, now, self._continuations if at_end else {}))

    def save(self) -> None:
        self.reader.save()
        self._repository.header_cache.save()

    def _shown(self, session: Session) -> Session:
        return self._text_resolver.of(self._repository.without_inherited(session, self._family or []))


def asking_elsewhere(repository: SessionRepository, followed: FollowedSession | None) -> tuple[Registration, ...]:
    """Until a session has been read, its teammates in panes would pass for other sessions."""
    if followed and not followed.has_loaded:
        return ()
    own = {followed.reader.id, *map(session_id, followed.reader.files.owners)} if followed else set()
    return awaiting_permission(repository.registry, repository.world.probe, own)
