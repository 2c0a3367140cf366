"""When to ring the terminal's bell."""

from __future__ import annotations

from agenttop.live.frame import Frame
from agenttop.model.agent import Status
from agenttop.model.session import Session

_UNKNOWN_CALL = ""


class Alarm:
    """Rings once for each permission prompt, and once a session for its budget and for a runaway."""

    def __init__(self, budget: float | None) -> None:
        self._budget = budget
        self._runaway_sessions: set[str] = set()
        self._sessions_over_budget: set[str] = set()
        self._blocked_call: str | None = None  # The call that waits for permission, if one does.

    def is_due(self, frame: Frame) -> bool:
        """Take note of a frame, and return whether it has a new reason to ring."""
        session = frame.session
        if session is None or frame.replay or frame.progress is not None:
            return False
        # Each check remembers what it has seen, so all three must run.
        news = [self._note_runaway(frame, session), self._note_budget(session), self._note_prompt(session)]
        return any(news) and session.liveness.live

    def _note_runaway(self, frame: Frame, session: Session) -> bool:
        has_runaway = any(finding.rule == "runaway" for finding in frame.findings)
        return has_runaway and _add_if_new(self._runaway_sessions, session.path)

    def _note_budget(self, session: Session) -> bool:
        if not self._budget or session.main.subtree.priced < self._budget:
            return False
        return _add_if_new(self._sessions_over_budget, session.path)

    def _note_prompt(self, session: Session) -> bool:
        previous = self._blocked_call
        if not session.liveness.waiting_for:
            self._blocked_call = None
            return False
        asking = (agent for agent in session.agents.values() if agent.status is Status.ASKING)
        calls = (agent.doing.id for agent in asking if agent.doing)
        self._blocked_call = next(calls, previous or _UNKNOWN_CALL)
        # To learn which call a prompt is about does not make it a new prompt.
        return previous is None or previous not in (_UNKNOWN_CALL, self._blocked_call)


def _add_if_new(paths: set[str], path: str) -> bool:
    is_new = path not in paths
    paths.add(path)
    return is_new
