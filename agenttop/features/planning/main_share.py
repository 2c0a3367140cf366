"""This module estimates what a new main conversation pays to spawn one agent and take its answer."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from msgspec.structs import replace

from agenttop.cost.prices import Prices
from agenttop.features.profile.misses import DEFAULT_LIFETIME, lifetime_of, outlasts_cache
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.model.token_sizes import CHARACTERS_PER_TOKEN
from agenttop.model.usage import Request, Spend, Tokens


def main_share(session: Session, run: Agent, prices: Prices) -> Spend | None:
    """Price two requests: the session's own first, with the call as its output, and one that takes the answer.

    Whatever else that conversation did is no cost of the run. Return None if the files lack either end.
    """
    if run.parent is None or run.started is None or run.ended is None or session.forked or session.inheritance:
        return None
    parent = session.agents[run.parent]
    opening = _turns(session.main)
    ends = _ends_of(session, parent, run.started, run.ended)
    if not opening or ends is None:
        return None
    first = opening[0]
    lifetime = lifetime_of(opening) or DEFAULT_LIFETIME
    cached = 0 if outlasts_cache(run.ended - run.started, lifetime) else first.tokens.prompt
    result_tokens = round(sum(ref.size for ref in run.result) / CHARACTERS_PER_TOKEN)
    written = first.tokens.prompt - cached + ends.call_output + result_tokens
    if lifetime == "1h":
        answering = Tokens(output=ends.answer_output, cache_read=cached, cache_write_1h=written)
    else:
        answering = Tokens(output=ends.answer_output, cache_read=cached, cache_write_5m=written)
    calling = replace(first.tokens, output=ends.call_output)
    both = [replace(first, tokens=tokens, searches=0, lower_bound=ends.lower_bound) for tokens in (calling, answering)]
    return Spend.of(replace(request, cost=prices.of(request)) for request in both)


class _Ends(NamedTuple):
    """These are one child's shares of the output tokens of the turns that spawned it and took its answer."""

    call_output: int
    answer_output: int
    lower_bound: bool


def _ends_of(session: Session, parent: Agent, started: float, ended: float) -> _Ends | None:
    """Measure the parent's turns on either side of a child's run. Return None if no turn came before it."""
    turns = _turns(parent)
    times = [request.asked or request.at for request in turns]
    turns_before = bisect_right(times, started)
    if not turns_before:
        return None
    call = turns[turns_before - 1]
    # The response that made the call may have made its siblings' too.
    since = times[turns_before - 1]
    until = times[turns_before] if turns_before < len(times) else float("inf")
    siblings = max(1, sum(since <= (child.started or 0.0) < until for child in session.children(parent)))
    call_output = call.tokens.output // siblings
    after = max(turns_before, bisect_left(times, ended))
    if after == len(turns):  # No turn took the answer.
        return _Ends(call_output, 0, call.lower_bound)
    answer = turns[after]
    return _Ends(call_output, answer.tokens.output // siblings, call.lower_bound or answer.lower_bound)


def _turns(agent: Agent) -> list[Request]:
    return [request for request in agent.work.requests if request.role == "turn"]
