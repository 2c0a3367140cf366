"""Adds to the board's totals what sessions spent whose transcripts are gone. They have no rows."""

from __future__ import annotations

import os
from collections.abc import Sequence

from agenttop.model.board import DeletedSpend
from agenttop.model.session import Session
from agenttop.model.usage import Request, Spend
from agenttop.sessions.history.deleted import deleted_requests
from agenttop.sessions.repository import SessionRepository


class DeletedSpending:
    """It asks the history again only when a session has come or gone, or has lost a response."""

    def __init__(self, repository: SessionRepository) -> None:
        self._repository = repository
        self._request_counts: dict[str, int] | None = None
        self._requests: dict[bool, list[Request]] = {}  # The key says whether they are this project's.

    def of(self, present: Sequence[Session], midnight: float, week_ago: float) -> tuple[DeletedSpend, ...]:
        counts = {session.path: session.main.subtree.requests for session in present}
        earlier = self._request_counts
        self._request_counts = counts
        if earlier is None or earlier.keys() != counts.keys() or any(counts[path] < earlier[path] for path in counts):
            self._ask_the_history(present, week_ago)
        return tuple(
            DeletedSpend(is_here=is_here, today=_since(midnight, requests), week=_since(week_ago, requests))
            for is_here, requests in self._requests.items()
        )

    def _ask_the_history(self, present: Sequence[Session], since: float) -> None:
        is_in_project = self._repository.project().scope()
        self._requests = {}
        for session, requests in deleted_requests(self._repository, present, since):
            is_here = is_in_project(os.path.basename(os.path.dirname(session.path)), session.cwd)
            self._requests.setdefault(is_here, []).extend(requests)


def _since(start: float, requests: list[Request]) -> Spend:
    return Spend.of(request for request in requests if request.at >= start)
