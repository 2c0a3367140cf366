"""A difference in dollars, said no more surely than the two figures allow."""

from __future__ import annotations

from agenttop.features.diff.comparison import ComparisonRow, RunFigures
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import Part, line
from agenttop.text.styled import Text

_NO_DOLLARS = 0.0005
_SAME_SHARE = 0.005
_SAME_SECONDS, _SAME_TIME_SHARE = 1.0, 0.02


def cost(figures: RunFigures) -> str:
    return words.cost(Spend(priced=figures.cost, unpriced=figures.unpriced, lower_bound=figures.lower_bound))


def difference(a: RunFigures, b: RunFigures) -> Part:
    """`≥+$1` is a dollar more at least, and `≤-$1` a dollar less at least."""
    if (gap := _sure_gap(a, b)) is None:
        return "?", "muted"
    if abs(gap) < _NO_DOLLARS:
        return "=", "muted"
    bound = "≤" if a.is_partial else "≥" if b.is_partial else ""
    return f"{bound}{'+' if gap > 0 else '-'}{_amount(gap, bool(bound))}", _style(gap)


def verdict(total: ComparisonRow) -> Text:
    a, b, time = total.a, total.b, _time(total.a.seconds, total.b.seconds)
    if (gap := _sure_gap(a, b)) is None:
        return line(("Which cost more is not known", "strong"), f": {cost(a)} → {cost(b)}.", time and f" B {time}.")
    is_bound = a.is_partial or b.is_partial
    if not is_bound and abs(gap) < max(_NO_DOLLARS, _SAME_SHARE * a.cost):
        answer = "B cost the same as A" if abs(gap) < _NO_DOLLARS else "B cost about the same as A", "strong"
    else:
        share = f" ({gap / a.cost:+.0%})" if a.cost and not is_bound else ""
        amount = "at least " * is_bound + _amount(gap, is_bound)
        answer = f"B cost {amount} {'more' if gap > 0 else 'less'} than A{share}", f"strong {_style(gap)}"
    return line(answer, time and f", and {time}", ".")


def _sure_gap(a: RunFigures, b: RunFigures) -> float | None:
    """None if what one of them leaves out could turn it round."""
    gap = b.cost - a.cost
    return None if (a.is_partial and gap > -_NO_DOLLARS) or (b.is_partial and gap < _NO_DOLLARS) else gap


def _amount(gap: float, is_bound: bool) -> str:
    return words.cost(Spend(priced=abs(gap), lower_bound=is_bound)).removeprefix("≥")


def _style(gap: float) -> str:
    return "error" if gap > 0 else "done"


def _time(a: float | None, b: float | None) -> str:
    if a is None or b is None:
        return ""
    if abs(b - a) < max(_SAME_SECONDS, _SAME_TIME_SHARE * a):
        return "took about as long"
    return f"took {words.duration(abs(b - a))} {'longer' if b > a else 'less'}"
