"""When to ring the terminal's bell."""

from __future__ import annotations

from agenttop.live.frame import Frame
from agenttop.model.agent import Status


class Alarm:
    """Once for each permission prompt, and once a session for its budget and for a runaway."""

    def __init__(self, budget: float | None) -> None:
        self._budget = budget
        self._rung: set[tuple[str, str]] = set()
        self._asking: str | None = None  # The blocked call, or "" where that is not known.

    def is_due(self, frame: Frame) -> bool:
        session = frame.session
        if session is None or frame.replay or frame.progress is not None:
            return False
        causes = {(session.path, "runaway") for finding in frame.findings if finding.rule == "runaway"}
        if self._budget and session.main.subtree.priced >= self._budget:
            causes.add((session.path, "budget"))
        is_new = bool(causes - self._rung)
        self._rung |= causes
        before, self._asking = self._asking, None
        if session.liveness.waiting_for:
            calls = (a.doing.id for a in session.agents.values() if a.status is Status.ASKING and a.doing)
            self._asking = next(calls, before or "")
            is_new |= before is None or before not in ("", self._asking)
        return is_new and session.liveness.live
