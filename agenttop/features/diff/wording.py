"""This module words the difference between two figures, no more surely than they allow."""

from __future__ import annotations

from agenttop.features.diff.comparison import ComparisonRow, RunFigures
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import Part, line
from agenttop.text.styled import Text

_NO_DOLLARS = 0.0005
_SAME_SHARE = 0.005
_SAME_SECONDS = 1.0
_SAME_TIME_SHARE = 0.02


def cost(figures: RunFigures) -> str:
    return words.cost(Spend(priced=figures.cost, unpriced=figures.unpriced, lower_bound=figures.lower_bound))


def times(a: RunFigures, b: RunFigures) -> str:
    return from_to(words.duration(a.seconds), words.duration(b.seconds))


def from_to(old: str, new: str) -> str:
    if old == new:
        return old
    return f"{old or '-'} → {new or '-'}"


def difference(a: RunFigures, b: RunFigures) -> Part:
    """Return the change in cost. `≥+$1` is a dollar more at least, and `≤-$1` a dollar less at least."""
    gap = _sure_gap(a, b)
    if gap is None:
        return "?", "muted"
    if abs(gap) < _NO_DOLLARS:
        return "=", "muted"
    bound = ""
    if a.is_partial:
        bound = "≤"
    elif b.is_partial:
        bound = "≥"
    sign = "+" if gap > 0 else "-"
    return f"{bound}{sign}{_amount(gap, is_bound=bool(bound))}", _style(gap)


def verdict(total: ComparisonRow) -> Text:
    """Return the sentence that says which run cost more, and which took longer."""
    time = _time_verdict(total.a.seconds, total.b.seconds)
    gap = _sure_gap(total.a, total.b)
    if gap is None:
        costs = f": {cost(total.a)} → {cost(total.b)}."
        return line(("Which cost more is not known", "strong"), costs, f" B {time}." if time else "")
    return line(_cost_verdict(total.a, total.b, gap), f", and {time}" if time else "", ".")


def _cost_verdict(a: RunFigures, b: RunFigures, gap: float) -> Part:
    direction = "more" if gap > 0 else "less"
    style = f"strong {_style(gap)}"
    if a.is_partial or b.is_partial:
        return f"B cost at least {_amount(gap, is_bound=True)} {direction} than A", style
    if abs(gap) < _NO_DOLLARS:
        return "B cost the same as A", "strong"
    if abs(gap) < _SAME_SHARE * a.cost:
        return "B cost about the same as A", "strong"
    share = f" ({gap / a.cost:+.0%})" if a.cost else ""
    return f"B cost {_amount(gap, is_bound=False)} {direction} than A{share}", style


def _sure_gap(a: RunFigures, b: RunFigures) -> float | None:
    """Return B's cost less A's, or None if what one of them leaves out could turn it round."""
    gap = b.cost - a.cost
    if a.is_partial and gap > -_NO_DOLLARS:
        return None
    if b.is_partial and gap < _NO_DOLLARS:
        return None
    return gap


def _amount(gap: float, is_bound: bool) -> str:
    return words.cost(Spend(priced=abs(gap), lower_bound=is_bound)).removeprefix("≥")


def _style(gap: float) -> str:
    return "error" if gap > 0 else "done"


def _time_verdict(a: float | None, b: float | None) -> str:
    if a is None or b is None:
        return ""
    if abs(b - a) < max(_SAME_SECONDS, _SAME_TIME_SHARE * a):
        return "took about as long"
    return f"took {words.duration(abs(b - a))} {'longer' if b > a else 'less'}"
