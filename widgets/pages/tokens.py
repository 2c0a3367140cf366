"""Where an agent's tokens and dollars went."""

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
_WIDE = 72


def tokens(session: Session, agent: Agent, prices: Prices, around: RenderContext, width: int) -> Iterator[Block]:
    requests = agent.work.requests
    spends = {"own": agent.own} | ({"tree": agent.subtree} if agent.children else {})
    rows: list[list[Part]] = [[(name, "muted"), *_cells(spend)] for name, spend in spends.items()]
    rows.insert(
        1,
        [
            ("own $", "muted"),
            *((words.dollars(each, exact=True), "muted") for each in _by_kind(requests, prices)),
            None,
            None,
        ],
    )
    titles = ("", *_KINDS, "total", "cost")
    if (across := table(titles, rows, width))[0].cell_len <= width:
        yield from across
    else:
        turned = [[(title, "muted"), *(row[index] for row in rows)] for index, title in enumerate(titles) if index]
        yield from table(("", "own", "own $", *list(spends)[1:]), turned, width)
    if agent.work.latest:
        sent, window = agent.own.tokens.prompt, context_window(agent)
        hits = agent.own.tokens.cache_read / sent if sent else 0
        yield Field("cache", line(bar(hits, 12), f" {hits:.0%} of its input was read from cache"))
        if window and (size := context_size(agent)) is not None:
            about = f" {size / window:.0%} full, {words.count(size)} of {words.count(window)}"
            yield Field("context", line(bar(size / window, 12), about))
        else:
            yield Field("context", "compacted since its last request")
        if agent.own.unpriced:
            sizes = [float(request.tokens.total) for request in requests]
            about = f" tokens of each request, up to {words.count(max(sizes))}"
        else:
            sizes = [request.cost or 0.0 for request in requests]
            about = f" cost of each request, up to {words.dollars(max(sizes), exact=True)}"
        yield Field("trend", line((sparkline(sizes, width - 9 - len(about)), "accent"), about))
        if chart := list(context_chart(agent, width)):
            yield from (Text(), heading("Context, request by request", width), *chart)
        yield Text()
        shown = requests[-_MAX_REQUESTS:]
        yield heading(
            "Requests" if shown == requests else f"The last {len(shown)} of {len(requests):,} requests", width
        )
        lines = [_request(each, around) for each in shown]
        if width >= _WIDE and (across := table(_REQUEST_TITLES, lines, width, left=(0, 1)))[0].cell_len <= width:
            yield from across
        else:
            yield from table(_REQUEST_TITLES[2:], [cells[2:] for cells in lines], width)
    yield Text()
    if agent.parent is None:
        yield from (line((note, "muted")) for note in caveats(session))
    elif unpriced := {request.model for request in requests if request.cost is None}:
        yield line((unpriced_note(unpriced), "muted"))
    elif agent.subtree.lower_bound:
        yield line((LOWER_BOUND_NOTE, "muted"))
    yield line(("Costs are at list prices, unless your config file sets others.", "muted"))


def _by_kind(requests: Sequence[Request], prices: Prices) -> list[float]:
    dollars = [0.0] * len(_KINDS)
    for request in requests:
        if request.cost is not None and (rates := prices.rates(request)):
            for kind, (count, rate) in enumerate(zip(astuple(request.tokens), astuple(rates), strict=False)):
                dollars[kind] += count * rate / 1e6
    return dollars


def _cells(spend: Spend) -> list[Part]:
    cells: list[Part] = [f"{number:,}" for number in (*astuple(spend.tokens), spend.tokens.total)]
    for index in (_KINDS.index("output"), -1) if spend.lower_bound else ():
        cells[index] = f"≥{cells[index]}"
    return [*cells, (words.cost(spend, exact=spend.priced < 10), "strong")]


def _request(request: Request, around: RenderContext) -> list[Part]:
    counts = request.tokens
    traits = " fast" * request.fast + {"turn": "", "extra": " (extra)", "aside": " (aside)"}[request.role]
    return [
        (words.clock(request.at, around.zone), "muted"),
        (words.model(request.model) + traits, "muted"),
        f"{counts.input:,}",
        f"{'≥' * request.lower_bound}{counts.output:,}",
        f"{counts.cache_read:,}",
        f"{counts.cache_write_5m + counts.cache_write_1h:,}",
        words.cost(Spend.of([request]), exact=True),
    ]
