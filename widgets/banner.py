"""A line across the screen for what must not be missed."""

from __future__ import annotations

from agenttop.live.frame import Frame
from agenttop.model.agent import Status
from agenttop.model.session import Session
from agenttop.text.lines import fit, line
from agenttop.widgets.bar import Bar
from agenttop.widgets.view_state import Bound, ViewState


class Banner(Bar, Bound):
    def watch_state(self, before: ViewState, state: ViewState) -> None:
        if (frame := state.frame) is None or frame is before.frame:
            return
        message, style = "", ""
        if frame.failure:
            message, style = f"✗ Not updating: the reader failed. Restart agenttop. {frame.failure}", "banner.error"
        elif frame.session and frame.session.liveness.waiting_for:
            message, style = _asking(frame.session), "banner.alert"
        elif (runaway := next((f for f in frame.findings if f.rule == "runaway"), None)) and _at_work(frame):
            message, style = f"△ Runaway. {runaway.message}", "banner.error"
        elif frame.newer:
            message, style = "A newer session has begun. Press L to go to it.", "banner.note"
        self.display = bool(message)
        self.show(lambda width: line((fit(line(" ", message), width).plain, style)))


def _at_work(frame: Frame) -> bool:
    return frame.session is not None and frame.session.main.status is Status.WAITING


def _asking(session: Session) -> str:
    waiting_for = session.liveness.waiting_for or ""
    need = "permission" if waiting_for.startswith("permission") else f"you ({waiting_for})"
    candidates = [agent for agent in session.agents.values() if agent.status is Status.ASKING or agent.may_be_asking]
    if len(candidates) > 1:
        return f"? Claude Code needs {need} for one of {len(candidates)} agents, marked ?"
    if candidates and (call := candidates[0].doing):
        return f"? {candidates[0].description} needs {need}: {call.tool} {call.summary}"
    return f"? Claude Code needs {need}"
