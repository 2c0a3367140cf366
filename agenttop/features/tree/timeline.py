"""When each agent worked, which chain decided the total time, and where nothing happened."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from itertools import pairwise

from agenttop.model.agent import Agent, Status
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.shape import ran, span

Span = tuple[float, float]

IDLE_GAP_SECONDS = 60


class Timeline(Record, frozen=True, kw_only=True):
    working: Mapping[str, tuple[Span, ...]]  # On a request or a call of its own. An open span has no end.
    busy: tuple[Span, ...]  # When anyone worked, with short pauses closed.
    critical: frozenset[str]


def timeline(session: Session) -> Timeline:
    working = {agent.id: _merged(_working(session, agent)) for agent in session.agents.values()}
    moments = [(agent.started, agent.started) for agent in ran(session.agents.values()) if agent.started]
    busy = _merged([*moments, *(each for spans in working.values() for each in spans)], IDLE_GAP_SECONDS)
    return Timeline(working=working, busy=busy, critical=_critical(session))


def _working(session: Session, agent: Agent) -> list[Span]:
    spawns = {child.call_id for child in session.children(agent)}
    spans = [(request.asked, request.at) for request in agent.work.requests]
    spans += [(step.at, step.ended) for step in agent.work.steps if step.ended and step.id not in spawns]
    # A request that failed or was interrupted was never billed.
    cut_off = (pair for pair in pairwise(agent.work.steps) if pair[1].kind in ("error", "interrupt"))
    spans += [
        (before.ended or before.at, step.at) for before, step in cut_off if before.id not in spawns or before.ended
    ]
    if agent.status is Status.RUNNING:
        spans.append((agent.doing.at if agent.doing else agent.work.last_at or agent.started or 0.0, float("inf")))
    return [(start, end) for start, end in spans if 0 < start <= end]


def _merged(spans: Iterable[Span], pause: float = 0.05) -> tuple[Span, ...]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + pause:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)


def _critical(session: Session) -> frozenset[str]:
    """Back from the end: the child that finished last, then the last to finish before that one began, and so on."""
    chain, parents = {session.main.id}, [session.main]
    while parents:
        before = float("inf")
        for child in sorted(ran(session.children(parents.pop())), key=lambda child: (-span(child)[1], span(child)[0])):
            if span(child)[1] <= before:
                chain.add(child.id)
                parents.append(child)
                before = span(child)[0]
    return frozenset(chain)


class Scale:
    """Time to columns. A folded gap takes one column, or none if there are too many."""

    def __init__(self, busy: Iterable[Span], end: float, width: int) -> None:
        spans = [(start, min(stop, end)) for start, stop in busy if start <= end] or [(end, end)]
        if end - spans[-1][1] <= IDLE_GAP_SECONDS:
            spans[-1] = spans[-1][0], end
        else:
            spans.append((end, end))
        gaps = sorted(pairwise(spans), key=lambda pair: pair[0][1] - pair[1][0])
        marked = {after[0] for _, after in gaps[: width // 5]}
        self.width, self.start, self.end = width, spans[0][0], end
        self.folded_seconds = sum(after[0] - before[1] for before, after in gaps)
        self.gap_columns: set[int] = set()
        self._spans, self._columns = spans, []
        self._per_second = (width - len(marked)) / max(sum(stop - start for start, stop in spans), 0.001)
        column = 0.0
        for start, stop in spans:
            if start in marked:
                self.gap_columns.add(min(round(column), width - 1))
                column += 1
            self._columns.append(column)
            column += (stop - start) * self._per_second

    def column(self, at: float) -> float:
        index = max(0, bisect_right(self._spans, (at, float("inf"))) - 1)
        start, stop = self._spans[index]
        return self._columns[index] + (min(max(at, start), stop) - start) * self._per_second

    def cells(self, start: float, stop: float) -> range:
        """At least one, however short the span."""
        first = min(round(self.column(start)), self.width - 1)
        return range(first, min(self.width, max(first + 1, round(self.column(stop)))))
