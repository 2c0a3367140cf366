"""A session's findings from frame to frame. Where they take long, they follow a moment after the rows."""

from __future__ import annotations

import time

from agenttop.cost.prices import Prices
from agenttop.features.findings.diagnose import diagnose
from agenttop.model.finding import Finding
from agenttop.model.session import Session
from agenttop.model.types import Catalog, DepthLimit
from agenttop.sessions.bodies import ALL_TEXTS

_CHEAP_AGENTS = 500
_DELAY, _MOST_DELAY_SECONDS = 20, 3.0  # Times what they last took.


class FindingsCache:
    def __init__(self, ignored: frozenset[str]) -> None:
        self.due_at: float | None = None  # While those on show are of an earlier frame.
        self._ignored = ignored
        self._path, self._found, self._took = "", list[Finding](), 0.0

    def of(
        self, session: Session, catalog: Catalog, limit: DepthLimit, prices: Prices, now: float, may_lag: bool
    ) -> list[Finding]:
        if may_lag and session.path != self._path:
            self._path, self._found, self.due_at = session.path, [], None
        if may_lag and len(session.agents) > _CHEAP_AGENTS and self._still_fit(session):
            self.due_at = self.due_at or time.monotonic() + min(_MOST_DELAY_SECONDS, max(0.1, _DELAY * self._took))
            if time.monotonic() < self.due_at:
                return self._found
        started = time.thread_time()
        self._found = diagnose(session, catalog, limit, prices, now, ALL_TEXTS, self._ignored)
        self._took = time.thread_time() - started
        self._path, self.due_at = session.path if may_lag else "", None
        return self._found

    def _still_fit(self, session: Session) -> bool:
        about = (key for finding in self._found for key in (finding.agent, *finding.others))
        return all(map(session.agents.__contains__, about))
