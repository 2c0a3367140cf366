"""Whom an agent was waiting for while its cache expired."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf

from msgspec.structs import replace

from agenttop.model.agent import Agent
from agenttop.model.profile import Miss, Sample
from agenttop.model.session import Session


def with_waits(session: Session, agent: Agent, samples: list[Sample]) -> list[Sample]:
    """That agent's samples, with what each expiry waited for."""
    if not (expired := [sample.miss for sample in samples if sample.miss and sample.miss.why == "expired"]):
        return samples
    calls = {entry.call: entry for entry in reversed(agent.work.trail.entries) if entry.kind == "call"}
    found: dict[str, Miss] = {}
    for miss, children in _at_work_midway(expired, session.children(agent)):
        chain, call = _chain(session, miss, children), miss.waited_for
        if not (call and call.kind == "call"):
            # A background spawn has had its receipt, so no call is open meanwhile.
            call = calls.get(chain[0].call_id) if chain and chain[0].call_id else None
        found[miss.request] = replace(miss, waited_for=call, below=chain[-1].id if chain else None)
    return [replace(each, miss=found.get(each.miss.request, each.miss)) if each.miss else each for each in samples]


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


def _at_work_midway(misses: list[Miss], children: list[Agent]) -> Iterator[tuple[Miss, list[Agent]]]:
    """Only those can have taken up most of a wait. To try every child for every miss would be quadratic."""
    to_come, at_work = _outlasting(children)[::-1], list[Agent]()
    for miss in sorted(misses, key=_middle):
        while to_come and (to_come[-1].started or 0) < _middle(miss):
            at_work.append(to_come.pop())
        at_work = [child for child in at_work if (child.ended or inf) > _middle(miss)]
        yield miss, at_work


def _outlasting(children: list[Agent]) -> list[Agent]:
    """By their starts. One that ran within another's time cannot have taken up more of a wait."""
    found: list[Agent] = []
    for child in sorted(children, key=lambda child: child.started or 0):
        if child.started and (not found or (child.ended or inf) > (found[-1].ended or inf)):
            found.append(child)
    return found


def _middle(miss: Miss) -> float:
    return (miss.since + miss.at) / 2
