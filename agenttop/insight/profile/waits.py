"""Whom an agent was waiting for while its cache expired."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import inf

from msgspec.structs import replace

from agenttop.model.agent import Agent
from agenttop.model.profile import Miss
from agenttop.model.session import Session


def with_waits(session: Session, agent: Agent, expired: Iterable[Miss]) -> Iterator[Miss]:
    """Of that agent's misses. A child that took up most of a wait was at work in its middle, so no other is tried."""
    to_come = _outlasting(session.children(agent))[::-1]
    at_work: list[Agent] = []
    calls = None
    for miss in sorted(expired, key=_middle):
        while to_come and (to_come[-1].started or 0) < _middle(miss):
            at_work.append(to_come.pop())
        at_work = [child for child in at_work if (child.ended or inf) > _middle(miss)]
        chain, call = _chain(session, miss, at_work), miss.waited_for
        if not (call and call.kind == "call"):
            # A background spawn has had its receipt, so no call is open meanwhile.
            if chain and calls is None:
                calls = {entry.call: entry for entry in reversed(agent.work.trail.entries) if entry.kind == "call"}
            call = calls.get(chain[0].call_id or "") if chain and calls else None
        yield replace(miss, waited_for=call, below=chain[-1].id if chain else None)


def awaited(session: Session, miss: Miss) -> Agent | None:
    """The agent furthest down that took up most of the wait."""
    chain = _chain(session, miss, session.children(session.agents[miss.agent]))
    return chain[-1] if chain else None


def _chain(session: Session, miss: Miss, children: list[Agent]) -> list[Agent]:
    """From one of these down, each of which took up most of the wait."""

    def overlap(child: Agent) -> float:
        return min(child.ended or miss.at, miss.at) - max(child.started or miss.at, miss.since)

    chain = []
    while children and overlap(child := max(children, key=overlap)) > (miss.at - miss.since) / 2:
        chain.append(child)
        children = session.children(child)
    return chain


def _outlasting(children: list[Agent]) -> list[Agent]:
    """By their starts. One that ran within another's time cannot have taken up more of a wait."""
    found: list[Agent] = []
    for child in sorted(children, key=lambda child: child.started or 0):
        if child.started and (not found or (child.ended or inf) > (found[-1].ended or inf)):
            found.append(child)
    return found


def _middle(miss: Miss) -> float:
    return (miss.since + miss.at) / 2
