"""The banner is a line across the screen for what must not be missed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from agenttop.claude.liveness import Registration, is_permission
from agenttop.features.findings.drift import drift
from agenttop.live.frame import Frame
from agenttop.model.agent import Status
from agenttop.model.session import Session
from agenttop.text import words
from agenttop.text.lines import first_that_fits, fit, line
from agenttop.text.styled import Text
from agenttop.widgets.bar import Bar
from agenttop.widgets.view_state import Bound, ViewState


class _Notice(NamedTuple):
    """A notice has one or more wordings, the longest first. The banner shows the first that fits."""

    wordings: Sequence[str]
    style: str


class Banner(Bar, Bound):
    """The banner shows the most urgent notice, and hides while there is none."""

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        if state.frame is None or state.frame is before.frame:
            return
        notice = _most_urgent(state.frame)
        self.display = notice is not None
        if notice is None:
            return
        choices = [line(" ", wording) for wording in notice.wordings]

        def draw(width: int) -> Text:
            text = fit(first_that_fits(choices, width), width)
            return line((text.plain, notice.style))

        self.show(draw)


def process_to_visit(frame: Frame) -> Registration | None:
    """Return the process of the other session that the banner names, or else that of the session on show."""
    if frame.elsewhere and _most_urgent(frame) == _elsewhere_notice(frame):
        return frame.elsewhere[0]
    return frame.process


def _elsewhere_notice(frame: Frame) -> _Notice:
    return _Notice(_elsewhere(frame.elsewhere), "banner.alert")


def _most_urgent(frame: Frame) -> _Notice | None:
    session = frame.session
    if frame.failure:
        return _Notice([f"✗ Not updating: the reader failed. Restart agenttop. {frame.failure}"], "banner.error")
    if session and session.liveness.waiting_for:
        return _Notice([_asking(session)], "banner.alert")
    if session and session.main.status is Status.WAITING:
        for finding in frame.findings:
            if finding.rule == "runaway":
                return _Notice([f"△ Runaway. {finding.message}"], "banner.error")
    if frame.elsewhere:
        return _elsewhere_notice(frame)
    if frame.newer:
        return _Notice(["A newer session has begun. Press L to go to it."], "banner.note")
    if session:
        return _drift_notice(frame, session)
    return None


def _elsewhere(asking: Sequence[Registration]) -> list[str]:
    """Say that other sessions need permission. Every wording keeps the key that leads there."""
    first, *others = asking
    project = words.folder_name(first.cwd) or first.session[:8]
    who = f'"{first.name}" in {project}' if first.name else f"A session in {project}"
    needs = f"and {len(others)} more need" if others else "needs"
    pane = f", or ^t for tmux pane {first.pane}" if first.pane else ""
    return [
        f"? {who} {needs} permission. Press s to see it{pane}.",
        f"? {who} {needs} permission. Press s{pane}.",
        f"? {project} {needs} permission. Press s.",
        f"? Press s: {project} {needs} permission",
    ]


def _drift_notice(frame: Frame, session: Session) -> _Notice | None:
    """Return a notice if the session shows signs of a Claude Code that agenttop does not know."""
    signs = drift(session, frame.prices.are_own)
    if not signs:
        return None
    newer = f"Claude Code {session.version} is newer than agenttop knows"
    wordings = [
        f"{newer}: {signs}. See `agenttop doctor`.",
        f"{newer}. See `agenttop doctor`.",
        "A newer Claude Code: see `agenttop doctor`.",
    ]
    return _Notice(wordings, "muted")


def _asking(session: Session) -> str:
    """Say what this session waits for, and which agent asks if that is known."""
    waiting_for = session.liveness.waiting_for or ""
    need = "permission" if is_permission(waiting_for) else f"you ({waiting_for})"
    candidates = [agent for agent in session.agents.values() if agent.status is Status.ASKING or agent.may_be_asking]
    if len(candidates) > 1:
        return f"? Claude Code needs {need} for one of {len(candidates)} agents, marked ?"
    if candidates and candidates[0].doing:
        call = candidates[0].doing
        return f"? {candidates[0].description} needs {need}: {call.tool} {call.summary}"
    return f"? Claude Code needs {need}"
