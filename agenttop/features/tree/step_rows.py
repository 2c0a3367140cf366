"""This module draws a message or a call as one line."""

from __future__ import annotations

from typing import NamedTuple

from agenttop.model.entry import Step
from agenttop.text.lines import Part, line
from agenttop.text.styled import Text


class _Look(NamedTuple):
    """This is how one kind of step is drawn."""

    label: str
    label_style: str
    text_style: str


_LOOKS = {
    "message": _Look("» told", "accent", ""),
    "notice": _Look("» notice", "muted", "muted"),
    "text": _Look("« said", "accent", ""),
    "thinking": _Look("~ thought", "muted", "muted"),
    "error": _Look("✗ error", "failed", "failed"),
    "interrupt": _Look("■ stopped", "stopped", "stopped"),
}
_LABEL_WIDTH = 9
_TOOL_WIDTH = _LABEL_WIDTH - 2  # A call's mark and a space come first.


def step_row(step: Step, mark: Part) -> Text:
    """Draw a step whose summary has been read. `mark` says how a call stands."""
    if step.kind == "call":
        tool = (step.tool.ljust(_TOOL_WIDTH), "strong")
        return line(mark, " ", tool, " ", step.summary, (f"  {step.error}", "failed")).rstrip()
    look = _LOOKS[step.kind]
    return line((look.label.ljust(_LABEL_WIDTH), look.label_style), " ", (step.summary, look.text_style))


def call_mark(step: Step, is_at_work: bool) -> tuple[str, str]:
    """Return the glyph and the style that say how a call stands."""
    if step.cancelled:
        return "⊘", "refused"
    if step.ended is None and is_at_work:
        return "●", "running"
    if step.ended is None:
        return "†", "lost"
    if step.error:
        return "✗", "failed"
    return "✓", "done"
