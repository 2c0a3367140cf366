"""The session on show: its reader, and what other sessions mean for it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agenttop.claude.layout import session_id
from agenttop.claude.liveness import Registration, awaiting_permission
from agenttop.library.sessions import Library
from agenttop.library.wording import Wording
from agenttop.model.pause import Pause
from agenttop.model.session import Liveness, Session

if TYPE_CHECKING:
    from agenttop.claude.transcripts.evidence import Verdict


class Followed:
    def __init__(self, library: Library, transcript: str, pause: Pause) -> None:
        self.reader = library.reader(transcript, pause)
        self.has_loaded, self.prices = False, library.prices
        self._library = library
        self._wording = Wording(pause=pause)
        self._family: list[Session] | None = None
        self._sequels: dict[str, Verdict] = {}

    def look_around(self, liveness: Liveness, now: float) -> bool:
        """At the other sessions, once this one has been read. True if they change what it shows."""
        library, reader, before = self._library, self.reader, (self._family or [], self._sequels)
        if self._family is None and library.heads.of(reader.path).uuid:
            self._family = library.family_of(reader.path)
        self._sequels, self.has_loaded = library.sequels_of(reader.snapshot(liveness, now)), True
        return (self._family or [], self._sequels) != before

    def now(self, liveness: Liveness, now: float) -> Session:
        return self._shown(self.reader.snapshot(liveness, now, self._sequels))

    def at(self, moment: float, liveness: Liveness, now: float, at_end: bool) -> Session:
        return self._shown(self.reader.snapshot_at(moment, liveness, now, self._sequels if at_end else {}))

    def save(self) -> None:
        self.reader.save()
        self._library.heads.save()

    def _shown(self, session: Session) -> Session:
        return self._wording.of(self._library.without_inherited(session, self._family or []))


def asking_elsewhere(library: Library, followed: Followed | None) -> tuple[Registration, ...]:
    """Until a session has been read, its teammates in panes would pass for other sessions."""
    if followed and not followed.has_loaded:
        return ()
    own = {followed.reader.id, *map(session_id, followed.reader.files.owners)} if followed else set()
    return awaiting_permission(library.registry, library.world.probe, own)
