"""The warnings of many live sessions, each worked out again only when it may have changed."""

from __future__ import annotations

from pathlib import Path

from agenttop.model.pause import Pause
from agenttop.model.session import Session
from agenttop.model.types import Catalog
from agenttop.sessions.repository import SessionRepository

_HOLD_SECONDS = 60  # Definitions get edited, and a silent agent becomes a stalled one.


class WarningCache:
    def __init__(self, repository: SessionRepository, pause: Pause) -> None:
        self._repository, self._pause = repository, pause
        self._period = 0.0
        self._catalogs: dict[Path, Catalog] = {}
        self._found: dict[str, tuple[Session, tuple[str, ...]]] = {}

    def of(self, session: Session, now: float) -> tuple[str, ...]:
        """The rules' names."""
        if (period := now // _HOLD_SECONDS) != self._period:
            self._period, self._catalogs, self._found = period, {}, {}
        if (known := self._found.get(session.path)) is None or known[0] is not session:
            known = self._found[session.path] = session, self._diagnose(session, now)
        return known[1]

    def _diagnose(self, session: Session, now: float) -> tuple[str, ...]:
        # Kept off the first paint.
        from agenttop.claude.definitions.settings import depth_limit
        from agenttop.features.findings.diagnose import diagnose
        from agenttop.sessions.bodies import ALL_TEXTS

        world = self._repository.world_of(session.path)
        if (catalog := self._catalogs.get(world.folder)) is None:
            catalog = self._catalogs[world.folder] = world.definitions().load()
        limit, prices = depth_limit(catalog.settings, session.version, session.deepest), self._repository.prices
        findings = diagnose(session, catalog, limit, prices, now, ALL_TEXTS, world.options.ignore, self._pause)
        return tuple(finding.rule for finding in findings if finding.severity != "note")
