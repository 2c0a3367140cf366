"""Keeps a session's findings from frame to frame. Where they take long, they follow a moment after the rows."""

from __future__ import annotations

import time

from agenttop.cost.prices import Prices
from agenttop.features.findings.diagnose import diagnose
from agenttop.model.finding import Finding
from agenttop.model.session import Session
from agenttop.model.types import Catalog, DepthLimit
from agenttop.sessions.bodies import ALL_TEXTS

# Up to this many agents and requests, the findings never lag.
_CHEAP_AGENTS = 500
_CHEAP_REQUESTS = 1000
_DELAY_FACTOR = 20  # The findings wait this many times as long as they last took.
_LEAST_DELAY_SECONDS = 0.1
_MOST_DELAY_SECONDS = 3.0


def _is_large(session: Session) -> bool:
    return len(session.agents) > _CHEAP_AGENTS or session.main.subtree.requests > _CHEAP_REQUESTS


class FindingsCache:
    """The cache puts off working out a large session's findings, and returns the last ones meanwhile."""

    def __init__(self, ignored: frozenset[str]) -> None:
        self.due_at: float | None = None  # This is set while the findings on show are of an earlier frame.
        self._ignored = ignored
        self._path = ""
        self._findings: list[Finding] = []
        self._seconds_taken = 0.0

    def of(
        self, session: Session, catalog: Catalog, limit: DepthLimit, prices: Prices, now: float, may_lag: bool
    ) -> list[Finding]:
        """Return the session's findings. With `may_lag`, they can be those of an earlier frame."""
        if may_lag and session.path != self._path:
            self._path = session.path
            self._findings = []
            self.due_at = None
        if may_lag and _is_large(session) and self._has_all_their_agents(session):
            if self.due_at is None:
                self.due_at = time.monotonic() + self._delay()
            if time.monotonic() < self.due_at:
                return self._findings

        started = time.thread_time()
        self._findings = diagnose(session, catalog, limit, prices, now, ALL_TEXTS, self._ignored)
        self._seconds_taken = time.thread_time() - started
        self._path = session.path if may_lag else ""
        self.due_at = None
        return self._findings

    def _delay(self) -> float:
        return min(_MOST_DELAY_SECONDS, max(_LEAST_DELAY_SECONDS, _DELAY_FACTOR * self._seconds_taken))

    def _has_all_their_agents(self, session: Session) -> bool:
        """Return whether every agent that the last findings name is still in the session."""
        named = (agent for finding in self._findings for agent in (finding.agent, *finding.others))
        return all(agent in session.agents for agent in named)
