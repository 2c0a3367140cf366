"""A line across the screen for what must not be missed."""

from __future__ import annotations

from collections.abc import Sequence

from agenttop.claude.liveness import Registration, is_permission
from agenttop.features.findings.drift import drift
from agenttop.live.frame import Frame
from agenttop.model.agent import Status
from agenttop.model.session import Session
from agenttop.text import words
from agenttop.text.lines import first_that_fits, fit, line
from agenttop.widgets.bar import Bar
from agenttop.widgets.view_state import Bound, ViewState


class Banner(Bar, Bound):
    def watch_state(self, before: ViewState, state: ViewState) -> None:
        if (frame := state.frame) is None or frame is before.frame:
            return
        message, style, choices = "", "", []
        if frame.failure:
            message, style = f"✗ Not updating: the reader failed. Restart agenttop. {frame.failure}", "banner.error"
        elif frame.session and frame.session.liveness.waiting_for:
            message, style = _asking(frame.session), "banner.alert"
        elif (runaway := next((f for f in frame.findings if f.rule == "runaway"), None)) and _at_work(frame):
            message, style = f"△ Runaway. {runaway.message}", "banner.error"
        elif frame.elsewhere:
            choices, style = _elsewhere(frame.elsewhere), "banner.alert"
        elif frame.newer:
            message, style = "A newer session has begun. Press L to go to it.", "banner.note"
        elif frame.session and (signs := drift(frame.session, frame.prices.are_own)):
            newer, style = f"Claude Code {frame.session.version} is newer than agenttop knows", "muted"
            choices = [
                f"{newer}: {signs}. See `agenttop doctor`.",
                f"{newer}. See `agenttop doctor`.",
                "A newer Claude Code: see `agenttop doctor`.",
            ]
        self.display = bool(style)
        lines = [line(" ", each) for each in choices or [message]]
        self.show(lambda width: line((fit(first_that_fits(lines, width), width).plain, style)))


def _elsewhere(asking: Sequence[Registration]) -> list[str]:
    """The longest first. The way there is never what gets cut."""
    first = asking[0]
    project = words.folder_name(first.cwd) or first.session[:8]
    who = f'"{first.name}" in {project}' if first.name else f"A session in {project}"
    more = f" and {len(asking) - 1} more need" if asking[1:] else " needs"
    pane = f", or go to tmux pane {first.pane}" if first.pane else ""
    return [
        f"? {who}{more} permission. Press s to see it{pane}.",
        f"? {who}{more} permission. Press s{pane.replace('go to ', '')}.",
        f"? {project}{more} permission. Press s.",
        f"? Press s: {project}{more} permission",
    ]


def _at_work(frame: Frame) -> bool:
    return frame.session is not None and frame.session.main.status is Status.WAITING


def _asking(session: Session) -> str:
    waiting_for = session.liveness.waiting_for or ""
    need = "permission" if is_permission(waiting_for) else f"you ({waiting_for})"
    candidates = [agent for agent in session.agents.values() if agent.status is Status.ASKING or agent.may_be_asking]
    if len(candidates) > 1:
        return f"? Claude Code needs {need} for one of {len(candidates)} agents, marked ?"
    if candidates and (call := candidates[0].doing):
        return f"? {candidates[0].description} needs {need}: {call.tool} {call.summary}"
    return f"? Claude Code needs {need}"
