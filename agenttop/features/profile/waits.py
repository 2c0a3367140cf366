"""This module finds what an agent was waiting for while its cache expired."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from agenttop.claude.tools import ASKING_TOOLS
from agenttop.model.agent import Agent
from agenttop.model.entry import Entry
from agenttop.model.profile import Miss, Sample, Wait
from agenttop.model.session import Session


class _SlowCall(NamedTuple):
    """This is a call that took long enough to explain an expiry."""

    entry: Entry
    returned: float


def with_waits(session: Session, agent: Agent, samples: list[Sample]) -> list[Sample]:
    """Return the agent's samples, in which each expiry now says what it waited for."""
    expired = [sample.miss for sample in samples if sample.miss and sample.miss.why == "expired"]
    if not expired:
        return samples
    explained = {miss.request: miss for miss in explain_waits(session, agent, expired)}
    result = []
    for sample in samples:
        if sample.miss and sample.miss.request in explained:
            result.append(replace(sample, miss=explained[sample.miss.request]))
        else:
            result.append(sample)
    return result


def explain_waits(session: Session, agent: Agent, expired: list[Miss]) -> Iterator[Miss]:
    """Yield each of the agent's expiries with what took up most of its wait."""
    calls = {entry.call: entry for entry in reversed(agent.work.trail.entries) if entry.kind == "call"}
    slow_calls = _calls_longer_than(min(map(_half_wait, expired)), agent, calls)
    for miss, children in _at_work_midway(expired, session.children(agent)):
        if chain := _awaited_chain(session, miss, children):
            yield replace(miss, wait="child", waited_for=_spawn_of(chain[0], miss, calls), below=chain[-1].id)
        else:
            call = _call_that_filled(miss, slow_calls)
            yield replace(miss, wait=_wait_without_a_child(agent, miss, call), waited_for=call)


def _wait_without_a_child(agent: Agent, miss: Miss, call: Entry | None) -> Wait:
    if call and call.name not in ASKING_TOOLS:
        takes_no_time = call.action in ("read", "change")
        return "permission" if takes_no_time else "call"
    if agent.kind == "main" and (call or _was_told(agent, miss)):
        return "away"
    return "idle"


def _was_told(agent: Agent, miss: Miss) -> bool:
    times = agent.work.message_times
    return bisect_right(times, miss.at) > bisect_right(times, miss.since)


def _calls_longer_than(seconds: float, agent: Agent, calls: dict[str, Entry]) -> list[_SlowCall]:
    """Return the slow calls in the order in which they returned."""
    results = [entry for entry in agent.work.trail.entries if entry.kind == "result" and entry.call in calls]
    slow = [
        _SlowCall(calls[result.call], result.at) for result in results if result.at - calls[result.call].at > seconds
    ]
    return sorted(slow, key=lambda call: call.returned)


def _call_that_filled(miss: Miss, slow_calls: list[_SlowCall]) -> Entry | None:
    """Return the call that took up most of the wait, if one did."""
    first = bisect_right(slow_calls, miss.since, key=lambda call: call.returned)
    last = bisect_right(slow_calls, miss.at, key=lambda call: call.returned)
    for call in slow_calls[first:last]:
        if call.entry.at >= miss.since and call.returned - call.entry.at > _half_wait(miss):
            return call.entry
    return None


def _spawn_of(child: Agent, miss: Miss, calls: dict[str, Entry]) -> Entry | None:
    if miss.waited_for and miss.waited_for.kind == "call":
        return miss.waited_for
    # A background spawn has had its receipt, so no call is open meanwhile.
    return calls.get(child.call_id) if child.call_id else None


def _awaited_chain(session: Session, miss: Miss, children: list[Agent]) -> list[Agent]:
    """Return one of the children, its child and so on, for as long as each took up most of the wait."""

    def overlap(child: Agent) -> float:
        start = max(child.started or miss.at, miss.since)
        end = min(child.ended or miss.at, miss.at)
        return end - start

    chain = []
    while children:
        longest = max(children, key=overlap)
        if overlap(longest) <= _half_wait(miss):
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


def _half_wait(miss: Miss) -> float:
    return (miss.at - miss.since) / 2
