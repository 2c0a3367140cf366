"""A message or call as one line."""

from __future__ import annotations

from agenttop.model.entry import Step
from agenttop.text.lines import Part, line
from agenttop.text.styled import Text

_LABELS = {
    "message": ("» told", "accent"),
    "notice": ("» notice", "muted"),
    "text": ("« said", "accent"),
    "thinking": ("~ thought", "muted"),
    "error": ("✗ error", "failed"),
    "interrupt": ("■ stopped", "stopped"),
}


def step_row(step: Step, mark: Part) -> Text:
    """Of a step that is in words. `mark` is how a call stands."""
    if step.kind != "call":
        label, style = _LABELS[step.kind]
        return line((label.ljust(9), style), " ", (step.summary, "" if style == "accent" else style))
    return line(mark, " ", (step.tool.ljust(7), "strong"), " ", step.summary, (f"  {step.error}", "failed")).rstrip()


def call_mark(step: Step, is_at_work: bool) -> tuple[str, str]:
    if step.cancelled:
        return "⊘", "refused"
    if step.ended is None:
        return ("●", "running") if is_at_work else ("†", "lost")
    return ("✗", "failed") if step.error else ("✓", "done")
