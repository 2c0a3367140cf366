"""A session's findings from frame to frame. Where they take long, they follow a moment after the rows."""

from __future__ import annotations

import time

from agenttop.cost.prices import Prices
from agenttop.insight.diagnose import diagnose
from agenttop.library.bodies import ALL_TEXTS
from agenttop.model.finding import Finding
from agenttop.model.pause import Pause
from agenttop.model.session import Session
from agenttop.model.types import Catalog, Limit

_CHEAP_AGENTS = 500
_SECONDS_AN_AGENT = 0.0001  # Of delay: about ten times what they take.


class Findings:
    def __init__(self, ignored: frozenset[str], pause: Pause) -> None:
        self.due_at: float | None = None  # While those on show are of an earlier frame.
        self._ignored, self._pause = ignored, pause
        self._path, self._found = "", list[Finding]()

    def of(
        self, session: Session, catalog: Catalog, limit: Limit, prices: Prices, now: float, may_lag: bool
    ) -> list[Finding]:
        if may_lag and session.path != self._path:
            self._path, self._found, self.due_at = session.path, [], None
        if may_lag and len(session.agents) > _CHEAP_AGENTS and self._still_fit(session):
            self.due_at = self.due_at or time.monotonic() + len(session.agents) * _SECONDS_AN_AGENT
            if time.monotonic() < self.due_at:
                return self._found
        self._found = diagnose(session, catalog, limit, prices, now, ALL_TEXTS, self._ignored, self._pause)
        self._path, self.due_at = session.path if may_lag else "", None
        return self._found

    def _still_fit(self, session: Session) -> bool:
        about = (key for finding in self._found for key in (finding.agent, *finding.others))
        return all(map(session.agents.__contains__, about))
