"""This module shows a session's progress towards its budget."""

from __future__ import annotations

from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import bar, line
from agenttop.text.styled import Text

_WARNING_SHARE = 0.8
_METER_WIDTH = 6


def against_budget(spend: Spend, budget: float) -> tuple[Text, Text]:
    """Return the figures, and a meter to follow them where there is room."""
    share = spend.priced / budget
    style = _style(share)
    relation = "over" if share > 1 else "of"
    figures = line((words.cost(spend), "strong"), (f" {relation} {words.dollars(budget)}", style))
    return figures, bar(share, _METER_WIDTH, style)


def budget_line(spend: Spend, budget: float) -> Text:
    """Return the line that `agenttop tree` prints."""
    figures, meter = against_budget(spend, budget)
    return line(("budget ", "muted"), figures, " ", meter, f" {spend.priced / budget:.0%}")


def _style(share: float) -> str:
    if share >= 1:
        return "error"
    if share >= _WARNING_SHARE:
        return "warning"
    return "accent"
