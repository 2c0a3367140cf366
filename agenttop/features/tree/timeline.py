"""This module works out when each agent worked, which chain decided the total time, and where nothing happened."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from math import inf

from agenttop.model.agent import Agent, Status
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.shape import ran, span

Span = tuple[float, float]  # This is a start and an end. There is one for each call, so it is a plain tuple for speed.

IDLE_GAP_SECONDS = 60
_UNNOTICED_PAUSE_SECONDS = 0.05
_COLUMNS_PER_GAP = 5  # At most one column in so many marks a gap.


class Timeline(Record, frozen=True, kw_only=True):
    """A timeline holds what the bars need of a session, whatever their width."""

    working: Mapping[str, tuple[Span, ...]]  # Each agent was on a request or a call of its own. Open spans end at inf.
    busy: tuple[Span, ...]  # Somebody was working. Short pauses are closed.
    critical: frozenset[str]  # These agents decided the total time.


def timeline(session: Session) -> Timeline:
    """Return the session's timeline."""
    agents = session.agents.values()
    working = {agent.id: _merged(_working(session, agent), _UNNOTICED_PAUSE_SECONDS) for agent in agents}
    all_spans = [(agent.started, agent.started) for agent in ran(agents) if agent.started]
    for spans in working.values():
        all_spans += spans
    return Timeline(working=working, busy=_merged(all_spans, IDLE_GAP_SECONDS), critical=_critical(session))


def _working(session: Session, agent: Agent) -> list[Span]:
    """Return the spans of the agent's requests and calls. To wait for a child is no work."""
    spawns = {child.call_id for child in session.children(agent)}
    spans = [(request.asked, request.at) for request in agent.work.requests]
    spans += [(step.at, step.ended) for step in agent.work.steps if step.ended and step.id not in spawns]
    spans += _unbilled_requests(agent, spawns)
    if agent.status is Status.RUNNING:
        spans.append((_running_since(agent), inf))
    return [(start, end) for start, end in spans if 0 < start <= end]


def _unbilled_requests(agent: Agent, spawns: set[str | None]) -> Iterator[Span]:
    """A request that failed or was interrupted was never billed, so it is dated from the step before it."""
    for before, step in pairwise(agent.work.steps):
        if step.kind not in ("error", "interrupt"):
            continue
        if before.ended:
            yield before.ended, step.at
        elif before.id not in spawns:
            yield before.at, step.at


def _running_since(agent: Agent) -> float:
    if agent.doing:
        return agent.doing.at
    return agent.work.last_at or agent.started or 0.0


def _merged(spans: Iterable[Span], pause: float) -> tuple[Span, ...]:
    """Join the spans that overlap, or have at most this pause between them."""
    merged: list[Span] = []
    last_start = -inf
    last_end = -inf
    for start, end in sorted(spans):
        if start <= last_end + pause:
            last_end = max(last_end, end)
            merged[-1] = (last_start, last_end)
        else:
            last_start = start
            last_end = end
            merged.append((start, end))
    return tuple(merged)


def _critical(session: Session) -> frozenset[str]:
    """Go back from the end: take the child that finished last, then the last to finish before that began, and so on."""
    chain = {session.main.id}
    parents = [session.main]
    while parents:
        children = ran(session.children(parents.pop()))
        must_end_by = inf
        for child in sorted(children, key=_latest_end_first):
            start, end = span(child)
            if end <= must_end_by:
                chain.add(child.id)
                parents.append(child)
                must_end_by = start
    return frozenset(chain)


def _latest_end_first(agent: Agent) -> tuple[float, float]:
    start, end = span(agent)
    return -end, start


class Scale:
    """A scale maps time to columns. An idle gap is folded into one column, or into none if there are too many."""

    def __init__(self, busy: Iterable[Span], end: float, width: int) -> None:
        self._spans = _spans_until(busy, end)
        self.width = width
        self.start = self._spans[0][0]
        self.end = end

        gaps = [(gap_start, gap_end) for (_, gap_start), (gap_end, _) in pairwise(self._spans)]
        gaps.sort(key=_seconds, reverse=True)
        self.folded_seconds = sum(map(_seconds, gaps))
        marked_gap_ends = {gap_end for _, gap_end in gaps[: width // _COLUMNS_PER_GAP]}
        busy_seconds = max(sum(map(_seconds, self._spans)), 0.001)  # A run may be a single moment.
        self._columns_per_second = (width - len(marked_gap_ends)) / busy_seconds

        self.gap_columns: set[int] = set()
        self._first_columns: list[float] = []  # Each span starts at one of these.
        column = 0.0
        for start, stop in self._spans:
            if start in marked_gap_ends:
                self.gap_columns.add(min(round(column), width - 1))
                column += 1
            self._first_columns.append(column)
            column += (stop - start) * self._columns_per_second

    def column(self, at: float) -> float:
        """Return where a time lies. One in a gap lies at the end of the span before it."""
        index = max(0, bisect_right(self._spans, (at, inf)) - 1)
        start, stop = self._spans[index]
        within_span = min(max(at, start), stop)
        return self._first_columns[index] + (within_span - start) * self._columns_per_second

    def cells(self, start: float, stop: float) -> range:
        """Return the columns of a span. It gets at least one, however short it is."""
        first = min(round(self.column(start)), self.width - 1)
        after_last = max(first + 1, round(self.column(stop)))
        return range(first, min(after_last, self.width))


def _spans_until(busy: Iterable[Span], end: float) -> list[Span]:
    """Cut the spans off at the end, and see to it that the last one reaches the end."""
    spans = [(start, min(stop, end)) for start, stop in busy if start <= end]
    if spans and end - spans[-1][1] <= IDLE_GAP_SECONDS:
        last_start, _ = spans.pop()
        spans.append((last_start, end))
    else:
        spans.append((end, end))
    return spans


def _seconds(interval: Span) -> float:
    start, end = interval
    return end - start
