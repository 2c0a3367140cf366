"""Progress towards a session's budget."""

from __future__ import annotations

from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import bar, line
from agenttop.text.styled import Text


def against_budget(spend: Spend, budget: float) -> tuple[Text, Text]:
    """The figures, and a meter to follow them where there is room."""
    share = spend.priced / budget
    style = "error" if share >= 1 else "warning" if share >= 0.8 else "accent"
    limit = f" {'over' if share > 1 else 'of'} {words.dollars(budget)}"
    return line((words.cost(spend), "strong"), (limit, style)), bar(share, 6, style)


def budget_line(spend: Spend, budget: float) -> Text:
    figures, meter = against_budget(spend, budget)
    return line(("budget ", "muted"), figures, " ", meter, f" {spend.priced / budget:.0%}")
