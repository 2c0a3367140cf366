"""This page shows where an agent's tokens and dollars went."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import astuple

from agenttop.claude.context_window import context_size, context_window
from agenttop.cost.prices import Prices
from agenttop.features.profile.context_chart import context_chart
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.model.usage import Request, Spend
from agenttop.text import words
from agenttop.text.lines import Part, bar, line, sparkline, table
from agenttop.text.styled import Text
from agenttop.text.summary import LOWER_BOUND_NOTE, caveats, unpriced_note
from agenttop.widgets.pages.blocks import Block, Field, heading
from agenttop.widgets.paint import RenderContext

_KINDS = ("input", "output", "cache read", "write 5m", "write 1h")
_REQUEST_TITLES = ("time", "model", "input", "output", "read", "written", "cost")
_MAX_REQUESTS = 500
_WIDTH_FOR_ALL_COLUMNS = 72
_METER_WIDTH = 12
_TREND_MARGIN = 9  # The field's label, and a spare cell.
_EXACT_BELOW_DOLLARS = 10
_TOKENS_PER_RATE = 1e6  # Prices are for a million tokens.
_ROLE_LABELS = {"turn": "", "extra": " (extra)", "aside": " (aside)"}


def tokens(session: Session, agent: Agent, prices: Prices, context: RenderContext, width: int) -> Iterator[Block]:
    """Yield the agent's totals, how full its context is, and its requests."""
    yield from _totals_table(agent, prices, width)
    if agent.work.latest:
        yield _cache_field(agent)
        yield _context_field(agent)
        yield _trend_field(agent, width)
        chart = list(context_chart(agent, width))
        if chart:
            yield Text()
            yield heading("Context, request by request", width)
            yield from chart
        yield Text()
        yield from _requests_table(agent.work.requests, context, width)
    yield Text()
    for note in _cost_notes(session, agent):
        yield line((note, "muted"))


def _totals_table(agent: Agent, prices: Prices, width: int) -> Sequence[Text]:
    """Return a table with a column for each kind of token, or a row for each if that is too wide."""
    dollars = _dollars_by_kind(agent.work.requests, prices)
    dollar_cells: list[Part] = [(words.dollars(amount, exact=True), "muted") for amount in dollars]
    cells_by_name = {"own": _spend_cells(agent.own), "own $": [*dollar_cells, None, None]}
    if agent.children:
        cells_by_name["tree"] = _spend_cells(agent.subtree)
    titles = (*_KINDS, "total", "cost")

    rows: list[list[Part]] = [[(name, "muted"), *cells] for name, cells in cells_by_name.items()]
    wide = table(("", *titles), rows, width)
    if wide[0].cell_len <= width:
        return wide
    columns = zip(*cells_by_name.values(), strict=True)
    rows = [[(title, "muted"), *column] for title, column in zip(titles, columns, strict=True)]
    return table(("", *cells_by_name), rows, width)


def _cache_field(agent: Agent) -> Field:
    counts = agent.own.tokens
    share = counts.cache_read / counts.prompt if counts.prompt else 0
    return Field("cache", line(bar(share, _METER_WIDTH), f" {share:.0%} of its input was read from cache"))


def _context_field(agent: Agent) -> Field:
    window = context_window(agent)
    size = context_size(agent)
    if not window or size is None:
        return Field("context", "compacted since its last request")
    caption = f" {size / window:.0%} full, {words.count(size)} of {words.count(window)}"
    return Field("context", line(bar(size / window, _METER_WIDTH), caption))


def _trend_field(agent: Agent, width: int) -> Field:
    if agent.own.unpriced:
        sizes = [float(request.tokens.total) for request in agent.work.requests]
        caption = f" tokens of each request, up to {words.count(max(sizes))}"
    else:
        sizes = [request.cost or 0.0 for request in agent.work.requests]
        caption = f" cost of each request, up to {words.dollars(max(sizes), exact=True)}"
    trend = sparkline(sizes, width - _TREND_MARGIN - len(caption))
    return Field("trend", line((trend, "accent"), caption))


def _requests_table(requests: Sequence[Request], context: RenderContext, width: int) -> Iterator[Block]:
    """Yield the latest requests. A narrow pane goes without their time and model."""
    if len(requests) > _MAX_REQUESTS:
        yield heading(f"The last {_MAX_REQUESTS} of {len(requests):,} requests", width)
    else:
        yield heading("Requests", width)
    rows = [_request_cells(request, context) for request in requests[-_MAX_REQUESTS:]]
    if width >= _WIDTH_FOR_ALL_COLUMNS:
        wide = table(_REQUEST_TITLES, rows, width, left=(0, 1))
        if wide[0].cell_len <= width:
            yield from wide
            return
    yield from table(_REQUEST_TITLES[2:], [cells[2:] for cells in rows], width)


def _cost_notes(session: Session, agent: Agent) -> Iterator[str]:
    unpriced_models = {request.model for request in agent.work.requests if request.cost is None}
    if agent.parent is None:
        yield from caveats(session)
    elif unpriced_models:
        yield unpriced_note(unpriced_models)
    elif agent.subtree.lower_bound:
        yield LOWER_BOUND_NOTE
    yield "Costs are at list prices, unless your config file sets others."


def _dollars_by_kind(requests: Sequence[Request], prices: Prices) -> list[float]:
    """Return what the priced requests cost for each kind of token, in the order of `_KINDS`."""
    dollars = [0.0] * len(_KINDS)
    for request in requests:
        if request.cost is not None and (rates := prices.rates(request)):
            for kind, (count, rate) in enumerate(zip(astuple(request.tokens), astuple(rates), strict=False)):
                dollars[kind] += count * rate / _TOKENS_PER_RATE
    return dollars


def _spend_cells(spend: Spend) -> list[Part]:
    counts = [f"{count:,}" for count in astuple(spend.tokens)]
    total = f"{spend.tokens.total:,}"
    if spend.lower_bound:
        output = _KINDS.index("output")
        counts[output] = f"≥{counts[output]}"
        total = f"≥{total}"
    cost = words.cost(spend, exact=spend.priced < _EXACT_BELOW_DOLLARS)
    return [*counts, total, (cost, "strong")]


def _request_cells(request: Request, context: RenderContext) -> list[Part]:
    counts = request.tokens
    model = words.model(request.model)
    if request.fast:
        model += " fast"
    at_least = "≥" if request.lower_bound else ""
    return [
        (words.clock(request.at, context.zone), "muted"),
        (model + _ROLE_LABELS[request.role], "muted"),
        f"{counts.input:,}",
        f"{at_least}{counts.output:,}",
        f"{counts.cache_read:,}",
        f"{counts.cache_write_5m + counts.cache_write_1h:,}",
        words.cost(Spend.of([request]), exact=True),
    ]
