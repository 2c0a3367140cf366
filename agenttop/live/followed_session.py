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
    """Gives the session as the screen shows it: with its text, and without the history that it inherited."""

    def __init__(self, repository: SessionRepository, transcript: str) -> None:
        self.reader = repository.reader(transcript)
        self.prices = repository.prices
        self.has_loaded = False
        self._repository = repository
        self._text_resolver = TextResolver()
        self._family: list[Session] | None = None  # It is looked for once, when there is a first message to go by.
        self._continuations: dict[str, Verdict] = {}

    def check_related_sessions(self, liveness: Liveness, now: float) -> bool:
        """Look at the other sessions, once this one has been read. Return True if they change what it shows."""
        found_family = False
        if self._family is None and self._repository.header_cache.of(self.reader.path).uuid:
            self._family = self._repository.family_of(self.reader.path)
            found_family = bool(self._family)
        earlier_continuations = self._continuations
        self._continuations = self._repository.continuations_of(self.reader.snapshot(liveness, now))
        self.has_loaded = True
        return found_family or self._continuations != earlier_continuations

    def current(self, liveness: Liveness, now: float) -> Session:
        session = self._for_display(self.reader.snapshot(liveness, now, self._continuations))
        return self._repository.with_holds(session, now)

    def at(self, moment: float, liveness: Liveness, now: float, at_end: bool) -> Session:
        """Return the session as it was at that moment. What later sessions say counts only at its end."""
        continuations = self._continuations if at_end else {}
        return self._for_display(self.reader.snapshot_at(moment, liveness, now, continuations))

    def save(self) -> None:
        self.reader.save()
        self._repository.header_cache.save()

    def _for_display(self, session: Session) -> Session:
        own_part = self._repository.without_inherited(session, self._family or [])
        return self._text_resolver.of(own_part)


def asking_elsewhere(repository: SessionRepository, followed: FollowedSession | None) -> tuple[Registration, ...]:
    """Return the other sessions that wait for a permission."""
    own_ids = set()
    if followed:
        # Until a session has been read, its teammates in panes would pass for other sessions.
        if not followed.has_loaded:
            return ()
        own_ids = {followed.reader.id, *map(session_id, followed.reader.files.owners)}
    return awaiting_permission(repository.registry, repository.world.probe, own_ids)
