"""This module finds whom an agent was waiting for while its cache expired."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf

from msgspec.structs import replace

from agenttop.model.agent import Agent
from agenttop.model.entry import Entry
from agenttop.model.profile import Miss, Sample
from agenttop.model.session import Session


def with_waits(session: Session, agent: Agent, samples: list[Sample]) -> list[Sample]:
    """Return the agent's samples, in which each expiry now names the call and the agent that it waited for."""
    expired = [sample.miss for sample in samples if sample.miss and sample.miss.why == "expired"]
    if not expired:
        return samples
    calls = {entry.call: entry for entry in reversed(agent.work.trail.entries) if entry.kind == "call"}
    explained: dict[str, Miss] = {}
    for miss, children in _at_work_midway(expired, session.children(agent)):
        chain = _awaited_chain(session, miss, children)
        deepest = chain[-1].id if chain else None
        explained[miss.request] = replace(miss, waited_for=_awaited_call(miss, chain, calls), below=deepest)
    result = []
    for sample in samples:
        if sample.miss and sample.miss.request in explained:
            result.append(replace(sample, miss=explained[sample.miss.request]))
        else:
            result.append(sample)
    return result


def awaited(session: Session, miss: Miss) -> Agent | None:
    """Return the agent furthest down that took up most of the wait."""
    chain = _awaited_chain(session, miss, session.children(session.agents[miss.agent]))
    return chain[-1] if chain else None


def _awaited_call(miss: Miss, chain: list[Agent], calls: dict[str, Entry]) -> Entry | None:
    if miss.waited_for and miss.waited_for.kind == "call":
        return miss.waited_for
    # A background spawn has had its receipt, so no call is open meanwhile.
    if chain and chain[0].call_id:
        return calls.get(chain[0].call_id)
    return None


def _awaited_chain(session: Session, miss: Miss, children: list[Agent]) -> list[Agent]:
    """Return one of the children, its child and so on, for as long as each took up most of the wait."""

    def overlap(child: Agent) -> float:
        start = max(child.started or miss.at, miss.since)
        end = min(child.ended or miss.at, miss.at)
        return end - start

    chain = []
    while children:
        longest = max(children, key=overlap)
        if overlap(longest) <= (miss.at - miss.since) / 2:
            break
        chain.append(longest)
        children = session.children(longest)
    return chain


def _at_work_midway(misses: list[Miss], children: list[Agent]) -> Iterator[tuple[Miss, list[Agent]]]:
    """Yield each miss with the children that were at work halfway through its wait.

    Only those can have taken up most of it. To try every child for every miss would be quadratic.
    """
    to_come = list(reversed(_not_overshadowed(children)))
    at_work: list[Agent] = []
    for miss in sorted(misses, key=_middle):
        while to_come and (to_come[-1].started or 0) < _middle(miss):
            at_work.append(to_come.pop())
        at_work = [child for child in at_work if (child.ended or inf) > _middle(miss)]
        yield miss, at_work


def _not_overshadowed(children: list[Agent]) -> list[Agent]:
    """Return the children by their starts, less any that ran within another's time and so took up less of any wait."""
    found = []
    latest_end = -inf
    for child in sorted(children, key=lambda child: child.started or 0):
        end = child.ended or inf
        if child.started and end > latest_end:
            found.append(child)
            latest_end = end
    return found


def _middle(miss: Miss) -> float:
    return (miss.since + miss.at) / 2
