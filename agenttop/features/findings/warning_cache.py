"""Keeps the warnings of many live sessions, and works each out again only when it may have changed."""

from pathlib import Path
from typing import NamedTuple

from agenttop.model.session import Session
from agenttop.model.types import Catalog
from agenttop.sessions.repository import SessionRepository

_HOLD_SECONDS = 60  # Definitions get edited, and a silent agent becomes a stalled one.


class _Cached(NamedTuple):
    """These are the rules that warned of one reading of a session."""

    session: Session
    rules: tuple[str, ...]


class WarningCache:
    """The cache keeps a session's warnings until the session changes or the minute ends."""

    def __init__(self, repository: SessionRepository) -> None:
        self._repository = repository
        self._period = 0.0
        self._catalogs: dict[Path, Catalog] = {}
        self._by_path: dict[str, _Cached] = {}

    def of(self, session: Session, now: float) -> tuple[str, ...]:
        """Return the names of the rules that warn of this session."""
        period = now // _HOLD_SECONDS
        if period != self._period:
            self._period = period
            self._catalogs.clear()
            self._by_path.clear()
        cached = self._by_path.get(session.path)
        if cached is None or cached.session is not session:
            cached = _Cached(session, self._find_warnings(session))
            self._by_path[session.path] = cached
        return cached.rules

    def _find_warnings(self, session: Session) -> tuple[str, ...]:
        # These imports would delay the first paint.
        from agenttop.features.findings.examine import examine
        from agenttop.sessions.bodies import ALL_TEXTS

        world = self._repository.world_of(session.path)
        if world.folder not in self._catalogs:
            self._catalogs[world.folder] = world.definitions().load()
        catalog = self._catalogs[world.folder]
        examination = examine(self._repository, world, session, ALL_TEXTS, catalog=catalog)
        return tuple(finding.rule for finding in examination.findings if finding.severity != "note")
