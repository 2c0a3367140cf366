"""This module prints a forecast."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agenttop.features.limits.wording import points, weight_note
from agenttop.features.planning.forecast import MAX_LEVELS, Forecast, Level, Size
from agenttop.features.planning.guard_cuts import Cut, branch_cost
from agenttop.model.types import DEPTH_VARIABLE, DepthLimit
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import Part, line, table
from agenttop.text.styled import Text
from agenttop.text.summary import limit_label

_SOURCES = {"given": "as given", "history": "from past runs", "assumed": "assumed: set it with --fanout"}


def plan_report(
    plan: Forecast, cuts: Sequence[Cut], limit: DepthLimit, sessions: int, weight: float | None, width: int
) -> Iterator[Text]:
    """Yield the table, then the warnings, then what the figures rest on."""
    yield from _table(plan, weight, width)
    yield line()
    yield from (line((_cut(cut, plan), "warning")) for cut in cuts)
    for warning in _warnings(plan, limit):
        yield line((warning, "warning"))
    for note in (*_source_notes(plan, sessions), *_price_notes(plan)):
        yield line((note, "muted"))
    if weight and plan.total.has_work:
        yield line((weight_note(weight), "muted"))


def _table(plan: Forecast, weight: float | None, width: int) -> Iterator[Text]:
    (root,) = plan.root.types
    rows: list[list[Part]] = []
    if plan.main:
        rows.append(["0", "main conversation", None, *_figures(plan.main, weight)])
    rows += [_row(level, weight) for level in (plan.root, *plan.levels)]
    if plan.levels:
        rows.append([None, f"below {root}", f"{plan.agents:,}", *_figures(plan.below, weight)])
    totals = ["in all", f"{plan.agents + 1:,}", *_figures(plan.total, weight)]
    rows.append([None, *((cell, "strong") for cell in totals)])
    titles = ["depth", "types", "agents", "tokens", "cost"]
    if weight:
        titles.append("5h limit")
    if not plan.total.has_work:  # Only past runs tell the tokens and the cost.
        titles = titles[: titles.index("tokens")]
        rows = [row[: len(titles)] for row in rows]
    yield from table(titles, rows, width, (0, 1))


def _warnings(plan: Forecast, limit: DepthLimit) -> Iterator[str]:
    for name, reason in plan.refused.items():
        yield f"{name} would be refused: {reason}."
    if not plan.cut:
        return
    if limit.depth and limit.depth <= MAX_LEVELS:
        message = f"Cut at depth {limit_label(limit)}: {', '.join(plan.cut)} cannot spawn there."
        yield f"{message} {DEPTH_VARIABLE} raises it."
    else:
        yield f"The forecast stops at depth {MAX_LEVELS}; the run would not."


def _source_notes(plan: Forecast, sessions: int) -> Iterator[str]:
    for source, wording in _SOURCES.items():
        rates = [f"{name} {round(rate.children, 1):g}" for name, rate in plan.fanouts.items() if rate.source == source]
        if rates:
            yield f"Children each: {', '.join(rates)} ({wording})."
    runs = [f"{number} of {name}" for name, number in plan.past_runs.items() if number]
    if runs:
        yield f"Sizes are means of finished runs in {words.plural(sessions, 'session')}: {', '.join(runs)}."
    if plan.main and plan.main.tokens:
        (root,) = plan.root.types
        yield f"The main conversation is a new one that only spawns {root} and takes its answer."


def _price_notes(plan: Forecast) -> Iterator[str]:
    if lacking := [name for name, number in plan.past_runs.items() if not number]:
        yield f"No finished run of {', '.join(lacking)} in this project."
    if not plan.total.has_work:
        yield "Tokens and dollars come from past runs, so run it once and plan again."
        return
    if plan.models:
        yield "? has no run to go by. In a total with ≥ it counts as set-up alone, and its work comes on top."
    if unknown := [name for name, models in plan.models.items() if None in models]:
        yield f"The model of {', '.join(unknown)} is not known, so it counts as the cheapest."
    yield "List prices."


def _cut(cut: Cut, plan: Forecast) -> str:
    if cut.limit == "allowlists":
        spawns = ", ".join(f"{parent} → {child}" for parent, child in cut.spawns)
        return f"The guard's allowlists would refuse {spawns}."
    if cut.limit == "max-cost":
        most = words.dollars(cut.value or 0)
        if not plan.total.has_work:
            return f"The guard stops every subagent once the session has cost {most}, and set-up alone comes to that."
        cost = _tokens_and_cost(plan.total)[1]
        return f"The guard stops every subagent once the session has cost {most}, and this run comes to {cost}."
    if cut.limit == "max-branch-cost":
        most = words.dollars(cut.value or 0)
        if not plan.with_root.has_work:
            return f"The guard stops a branch once it has cost {most}, and here set-up alone comes to that."
        cost = words.dollars(branch_cost(plan))
        return f"The guard stops a branch once it has cost {most}, and here one comes to {cost} or more."
    if cut.limit == "max-depth":
        where = f"below depth {cut.value}"
    else:
        where = f"after {words.plural(int(cut.value or 0), 'subagent')}"
    return f"The guard would cut the tree {where}: {cut.agents:,} would not run."


def _row(level: Level, weight: float | None) -> list[Part]:
    return [str(level.depth), ", ".join(level.types), f"{level.agents:,}", *_figures(level.size, weight)]


def _figures(size: Size, weight: float | None) -> list[str]:
    """Return the cells for tokens and cost, and for points of the five-hour limit if a dollar's weight is known."""
    cells = _tokens_and_cost(size)
    if weight:
        cells.append(points(size.least * weight) if size.has_work else "?")
    return cells


def _tokens_and_cost(size: Size) -> list[str]:
    if not size.has_work:  # Set-up is so small a part of a run that its price would mislead.
        return ["?", "?"]
    tokens = words.tokens(Spend(tokens=size.tokens, lower_bound=size.lower_bound)) if size.tokens else "?"
    spend = Spend(priced=size.least, unpriced=size.cost is None, lower_bound=size.lower_bound)
    return [tokens, words.cost(spend, exact=0 < size.least < 0.001)]  # "≥$0.00" would read as free.
