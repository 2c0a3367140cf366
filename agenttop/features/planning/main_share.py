"""This module estimates what a new main conversation pays to spawn one agent and take its answer."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from msgspec.structs import replace

from agenttop.cost.prices import Prices
from agenttop.features.profile.misses import DEFAULT_LIFETIME, lifetime_of, outlasts_cache
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.model.shape import CHARACTERS_PER_TOKEN
from agenttop.model.usage import Request, Spend, Tokens


def main_share(session: Session, run: Agent, prices: Prices) -> Spend | None:
    """Price two requests: the session's own first, with the call as its output, and one that takes the answer.

    Whatever else that conversation did is no cost of the run. Return None if the files lack either end.
    """
    if run.parent is None or run.started is None or run.ended is None or session.forked or session.inheritance:
        return None
    parent = session.agents[run.parent]
    opening = _turns(session.main)
    turns = _turns(parent)
    times = [request.asked or request.at for request in turns]
    before = bisect_right(times, run.started)  # So many turns came before the run.
    if not opening or not before:
        return None
    # The response that made the call may have made its siblings' too.
    since = times[before - 1]
    until = times[before] if before < len(times) else float("inf")
    calls = max(1, sum(since <= (child.started or 0.0) < until for child in session.children(parent)))
    call_tokens = turns[before - 1].tokens.output // calls
    after = max(before, bisect_left(times, run.ended))
    answer_turns = turns[after : after + 1]  # This is empty if no turn took the answer.
    first = opening[0]
    lifetime = lifetime_of(opening) or DEFAULT_LIFETIME
    cached = 0 if outlasts_cache(run.ended - run.started, lifetime) else first.tokens.prompt
    answer = sum(ref.size for ref in run.result) // CHARACTERS_PER_TOKEN
    written = first.tokens.prompt - cached + call_tokens + answer
    output = sum(request.tokens.output for request in answer_turns) // calls
    if lifetime == "1h":
        second = Tokens(output=output, cache_read=cached, cache_write_1h=written)
    else:
        second = Tokens(output=output, cache_read=cached, cache_write_5m=written)
    lower_bound = any(request.lower_bound for request in (turns[before - 1], *answer_turns))
    both = (
        replace(first, tokens=tokens, searches=0, lower_bound=lower_bound)
        for tokens in (replace(first.tokens, output=call_tokens), second)
    )
    return Spend.of(replace(request, cost=prices.of(request)) for request in both)


def _turns(agent: Agent) -> list[Request]:
    return [request for request in agent.work.requests if request.role == "turn"]
