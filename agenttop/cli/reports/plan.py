"""A forecast, printed."""

from __future__ import annotations

from collections.abc import Iterator

from agenttop.design.forecast import MAX_LEVELS, Forecast, Level, Size
from agenttop.model.types import DEPTH_VARIABLE, Limit
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import Part, line, table
from agenttop.text.styled import Text
from agenttop.text.summary import limit_label

_SOURCES = {"given": "as given", "history": "from past runs", "assumed": "assumed: set it with --fanout"}


def plan_report(plan: Forecast, limit: Limit, sessions: int, width: int) -> Iterator[Text]:
    (root,) = plan.root.types
    rows = [_row(level) for level in (plan.root, *plan.levels)]
    rows.append([None, (f"below {root}", "strong"), (f"{plan.agents:,}", "strong"), *_figures(plan.below)])
    rows.append([None, "in all", f"{plan.agents + 1:,}", *_figures(plan.with_root)])
    shown = 5 if any(plan.past_runs.values()) else 3
    yield from table(
        ("depth", "types", "agents", "tokens", "cost")[:shown], [row[:shown] for row in rows], width, (0, 1)
    )
    yield line()
    if plan.multiple and plan.levels:
        yield line("That costs ", (f"{plan.multiple:,.1f}×", "strong"), f" one flat {root}, at list prices.")
    for name, reason in plan.refused.items():
        yield line((f"{name} would be refused: {reason}.", "warning"))
    if plan.cut and (limit.depth or MAX_LEVELS + 1) <= MAX_LEVELS:
        message = f"Cut at depth {limit_label(limit)}: {', '.join(plan.cut)} cannot spawn there."
        yield line((f"{message} {DEPTH_VARIABLE} raises it.", "warning"))
    elif plan.cut:
        yield line((f"The forecast stops at depth {MAX_LEVELS}; the run would not.", "warning"))
    for source, wording in _SOURCES.items():
        if rates := [f"{name} {round(n, 1):g}" for name, (n, origin) in plan.fanouts.items() if origin == source]:
            yield line((f"Children each: {', '.join(rates)} ({wording}).", "muted"))
    if had := [f"{number} of {name}" for name, number in plan.past_runs.items() if number]:
        yield line(
            (f"Sizes are means of finished runs in {words.plural(sessions, 'session')}: {', '.join(had)}.", "muted")
        )
    if lacking := [name for name, number in plan.past_runs.items() if not number]:
        yield line(
            (f"No finished run of {', '.join(lacking)} in this project, so no tokens or price for that.", "muted")
        )


def _row(level: Level) -> list[Part]:
    return [str(level.depth), ", ".join(level.types), f"{level.agents:,}", *_figures(level.size)]


def _figures(size: Size) -> list[Part]:
    if size.tokens is None:
        return ["?", "?"]
    spend = Spend(tokens=size.tokens, priced=size.cost or 0.0, unpriced=size.cost is None, lower_bound=size.lower_bound)
    return [words.tokens(spend), words.cost(spend)]
