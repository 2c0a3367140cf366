"""What each mark means, and which marks the main screen shows at the moment."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from agenttop.features.findings.rows import SEVERITY_MARKS
from agenttop.features.planning.type_rows import MARKS, marks_of
from agenttop.model.agent import Status
from agenttop.text.lines import GLYPHS, fit, line, status_word
from agenttop.text.styled import Text

if TYPE_CHECKING:
    from agenttop.tui.screens.main import MainScreen

_MARK_WIDTH = 6
_STATUS_WIDTH = 10
_STATUSES = {
    Status.RUNNING: "on a request or a call",
    Status.WAITING: "only its children work",
    Status.ASKING: "needs your permission",
    Status.PAUSED: "held until released",
    Status.IDLE: "between turns",
    Status.DONE: "gave its answer",
    Status.FAILED: "ended on an API error",
    Status.STOPPED: "cut off or interrupted",
    Status.REFUSED: "the spawn got an error",
    Status.LOST: "its session died",
}
_SIGNS = {
    "↳": "how agents below it ended",
    "▸": "folded; space opens it",
    SEVERITY_MARKS["error"]: "an error; ! goes there",
    SEVERITY_MARKS["warning"]: "a warning",
    SEVERITY_MARKS["note"]: "a note",
    "≥": "a lower bound",
    "$?": "no price or count is known",
}
_COLUMNS = {
    "own": "this agent's cost alone",
    "tree": "its cost with all below it",
    "ctx": "context window in use",
}


def every_mark() -> list[Text]:
    """Return a line for each mark that there is."""
    return _explain(_STATUSES, [*_SIGNS, *_COLUMNS], MARKS)


def marks_on(screen: MainScreen) -> list[Text]:
    """Return a line for each mark that the screen shows."""
    text = _drawn_text(screen)
    session = screen.state.session
    agents = session.agents.values() if session else ()
    present = {agent.status for agent in agents}
    if any(agent.may_be_asking for agent in agents):
        present.add(Status.ASKING)
    statuses = [status for status in present if GLYPHS[status] in text]
    signs = [sign for sign in _SIGNS if sign in text]
    if screen.agents.size:
        signs += screen.agents.heads().plain.split()
    return _explain(statuses, signs, _type_marks(screen))


def _drawn_text(screen: MainScreen) -> str:
    lines = []
    for widget in screen.query("TreeView, TextView, Bar"):
        lines += [strip.text for strip in widget.render_lines(widget.size.region)]
    return "\n".join(lines)


def _type_marks(screen: MainScreen) -> set[str]:
    """Return the marks of the types in view. They come from the rows, since `*`, `+` and `!` are in any text."""
    frame = screen.frame
    if frame is None:
        return set()
    top = round(screen.types.scroll_y)
    rows = screen.types.rows[top : top + screen.types.size.height]
    return {mark for row in rows for mark in marks_of(frame.types.nodes[row.id], frame.graph)}


def _explain(statuses: Collection[Status], signs: Collection[str], type_marks: Collection[str]) -> list[Text]:
    lines = []
    for status, meaning in _STATUSES.items():
        if status in statuses:
            lines.append(line(fit(status_word(status), _STATUS_WIDTH), meaning))
    for sign, meaning in (_SIGNS | _COLUMNS).items():
        if sign in signs:
            lines.append(line((sign.ljust(_MARK_WIDTH), "strong"), meaning))
    for mark, (style, meaning) in MARKS.items():
        if mark in type_marks:
            lines.append(line((mark.ljust(_MARK_WIDTH), style), f"type: {meaning}"))
    return lines
