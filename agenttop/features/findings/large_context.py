"""Works out what a large context costs to carry and to come back to, and what `/compact` would change."""

from __future__ import annotations

from statistics import median
from typing import NamedTuple

from msgspec.structs import replace

from agenttop.claude.compaction import LEFT_TOKENS, READ_AGAIN_TOKENS, SUMMARY_TOKENS
from agenttop.claude.context_window import context_size
from agenttop.cost.prices import Prices
from agenttop.features.profile.misses import Expiry, lifetime_of, next_expiry, write_rate
from agenttop.features.profile.prompt_cost import MILLION, prompt_size, turns_of
from agenttop.model.agent import Agent, Status
from agenttop.model.usage import Tokens

LARGE_CONTEXT = 100_000  # Tokens.
_RECENT_TURNS = 10  # The next request is taken to be like these.


class NextRequestCost(NamedTuple):
    """An outlook holds the dollars that a request will cost, as things are and after a compaction."""

    size: int  # The tokens in the context.
    expiry: Expiry
    carried: float  # What a request pays to read the context from the cache.
    new: float  # What a usual request pays for its new input and its output.
    carried_after: float
    compaction: float  # What it costs to compact, and to read some files again afterwards.

    @property
    def saving(self) -> float:
        """This is what each request would cost less after a compaction."""
        return self.carried - self.carried_after


def outlook(agent: Agent, prices: Prices) -> NextRequestCost | None:
    """Return the agent's outlook, if its context is large, cached and priced."""
    size = context_size(agent) or 0
    if size < LARGE_CONTEXT:
        return None
    turns = turns_of(agent)
    lifetime = lifetime_of(turns)
    expiry = next_expiry(agent, prices)
    if lifetime is None or expiry is None:
        return None
    latest = turns[-1]
    size_after = prompt_size(turns[0]) + LEFT_TOKENS
    rates = prices.rates(latest)
    # Some models charge more for each token of a long prompt.
    rates_after = prices.rates(replace(latest, context=size_after, tokens=Tokens(cache_read=size_after)))
    if rates is None or rates_after is None:
        return None

    # A median leaves out the turns that missed the cache.
    new = median(
        (turn.cost or 0) - turn.tokens.cache_read * rates.cache_read / MILLION for turn in turns[-_RECENT_TURNS:]
    )
    carried = size * rates.cache_read / MILLION
    summary = SUMMARY_TOKENS * rates.output / MILLION
    refill = (LEFT_TOKENS + READ_AGAIN_TOKENS) * write_rate(rates_after, lifetime) / MILLION
    return NextRequestCost(
        size=size,
        expiry=expiry,
        carried=carried,
        new=max(0.0, new),
        carried_after=size_after * rates_after.cache_read / MILLION,
        compaction=carried + summary + refill,
    )


def idle_expiry(main: Agent, prices: Prices) -> Expiry | None:
    """Return when the cache of a large conversation goes cold, or went cold, if it is waiting for the user."""
    if main.status in (Status.RUNNING, Status.WAITING):
        return None
    ahead = outlook(main, prices)
    if ahead is None or not ahead.expiry.cost:
        return None
    return ahead.expiry
