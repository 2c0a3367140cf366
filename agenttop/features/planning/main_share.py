"""What a new main conversation pays to spawn one agent and take its answer."""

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
    """Two requests: the session's own first, with the call as its output, and one that takes the answer.

    Whatever else that conversation did is no cost of the run. None where the files do not show both ends.
    """
    if run.parent is None or run.started is None or run.ended is None or session.forked or session.inheritance:
        return None
    parent = session.agents[run.parent]
    opening, turns = _turns(session.main), _turns(parent)
    times = [request.asked or request.at for request in turns]
    if not opening or not (before := bisect_right(times, run.started)):
        return None
    # The response that made the call may have made its siblings' too.
    since, until = times[before - 1], times[before] if before < len(times) else float("inf")
    calls = sum(since <= (child.started or 0.0) < until for child in session.children(parent))
    call = turns[before - 1].tokens.output // max(1, calls)
    taking = turns[max(before, bisect_left(times, run.ended)) :][:1]
    first = opening[0]
    lifetime = lifetime_of(opening) or DEFAULT_LIFETIME
    for_an_hour = lifetime == "1h"
    kept = 0 if outlasts_cache(run.ended - run.started, lifetime) else first.tokens.prompt
    new = first.tokens.prompt - kept + call + sum(ref.size for ref in run.result) // CHARACTERS_PER_TOKEN
    second = Tokens(
        output=sum(request.tokens.output for request in taking) // max(1, calls),
        cache_read=kept,
        cache_write_5m=0 if for_an_hour else new,
        cache_write_1h=new if for_an_hour else 0,
    )
    is_short = any(request.lower_bound for request in (turns[before - 1], *taking))
    both = (
        replace(first, tokens=tokens, searches=0, lower_bound=is_short)
        for tokens in (replace(first.tokens, output=call), second)
    )
    return Spend.of(replace(request, cost=prices.of(request)) for request in both)


def _turns(agent: Agent) -> list[Request]:
    return [request for request in agent.work.requests if request.role == "turn"]
