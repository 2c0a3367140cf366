"""This module finds cache misses, and says when the next one is due.

Each turn of an agent starts by repeating what the turn before it sent. That part should be read from the prompt cache,
which is cheap. If the bill shows that less was read, the turn missed the cache.

`find_miss` is the one place that makes a `Miss`: `is_miss` decides, and `_why_missed` names the reason. The profile
calls it for every turn (see `samples.py`), and the finding `cache-expired` calls it through `expiries`. The profile
takes the number of repeated tokens from `prompt_layout.py`, and the finding takes the whole of the previous prompt.

The profile's cause `cache-miss` is wider than a `Miss`: it also holds repeated tokens that had never been cached.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from agenttop.cost.prices import Prices
from agenttop.features.profile.prompt_cost import MILLION, cached_size, dollars_above_a_read, prompt_size, turns_of
from agenttop.model.agent import Agent, Status
from agenttop.model.profile import Miss, Why
from agenttop.model.record import Record
from agenttop.model.usage import Rates, Request

LIFETIME_SECONDS = {"5m": 300, "1h": 3600}  # How long a cache entry of each lifetime lasts after its last use.
DEFAULT_LIFETIME = "5m"

_SLACK_TOKENS = 100  # A prompt's last few tokens lie past its cache entry.
_NEAR_SECONDS = 120  # A coming expiry counts as near from this long before it.


def find_miss(
    agent: Agent,
    previous: Request,
    request: Request,
    *,
    repeated: float,
    lifetime: str,
    rates: Rates,
    is_rewritten: bool = False,
) -> Miss | None:
    """Return the miss that `request` paid for, if there was one.

    `repeated` is how many tokens at the start of its prompt the `previous` turn had sent too, and `lifetime` is how
    long they were cached for. `is_rewritten` says that the transcript shows a change to the prompt in between.
    """
    if not is_miss(previous, request, repeated):
        return None
    return Miss(
        agent=agent.id,
        request=request.id,
        since=previous.asked,
        at=request.asked,
        why=_why_missed(previous, request, lifetime, is_rewritten),
        cost=dollars_above_a_read(repeated, request.tokens, rates),
    )


def is_miss(previous: Request, request: Request, repeated: float) -> bool:
    """Say whether the request read less from the cache than it could have.

    It could have read the tokens that it repeated, as far as the previous turn had cached them.
    """
    readable = min(repeated, cached_size(previous))
    return request.tokens.cache_read < readable - _SLACK_TOKENS


def _why_missed(previous: Request, request: Request, lifetime: str, is_rewritten: bool) -> Why:
    if changes_model(previous, request):
        return "model"
    if outlasts_cache(request.asked - previous.asked, lifetime):
        return "expired"
    if changes_effort(previous, request):
        return "effort"
    if is_rewritten or request.rewritten:
        return "rewritten"
    return "unknown"


def changes_model(previous: Request, request: Request) -> bool:
    """Each model has a cache of its own, and so has its fast mode."""
    return previous.model != request.model or previous.fast != request.fast


def changes_effort(previous: Request, request: Request) -> bool:
    """An effort that is not recorded shows no change."""
    if not previous.effort or not request.effort:
        return False
    return previous.effort != request.effort


def outlasts_cache(wait_seconds: float, lifetime: str) -> bool:
    """Say whether a cache entry of that lifetime expires during such a wait."""
    return wait_seconds >= LIFETIME_SECONDS[lifetime]


def lifetime_of(requests: Sequence[Request]) -> str | None:
    """Return the lifetime of the latest cache entry that these requests wrote."""
    for request in reversed(requests):
        if lifetime := _lifetime_written(request):
            return lifetime
    return None


def lifetimes_after(turns: Sequence[Request]) -> list[str]:
    """Return the cache's lifetime after each turn. A turn that wrote nothing leaves it as it was."""
    lifetimes = []
    lifetime = DEFAULT_LIFETIME
    for turn in turns:
        lifetime = _lifetime_written(turn) or lifetime
        lifetimes.append(lifetime)
    return lifetimes


def _lifetime_written(request: Request) -> str | None:
    if request.role != "turn":
        return None
    # With both in one prompt, the shorter comes last, and so holds the conversation.
    if request.tokens.cache_write_5m:
        return "5m"
    if request.tokens.cache_write_1h:
        return "1h"
    return None


def expiries(agent: Agent, prices: Prices) -> Iterator[Miss]:
    """Yield the misses in which the cache had expired and the whole conversation was sent again.

    The bill shows these, so the transcript's entries are loaded only where a prompt shrank during such a wait.
    """
    turns = turns_of(agent)
    for (previous, request), lifetime in zip(pairwise(turns), lifetimes_after(turns), strict=False):
        if not outlasts_cache(request.asked - previous.asked, lifetime):
            continue
        if _was_compacted_between(agent, previous, request):
            continue  # The bill does not tell how much of the conversation was repeated.
        rates = prices.rates(request)
        if rates is None:
            continue
        # A rewind, or a resumed session that has dropped its old thinking, repeats less than was sent before.
        repeated = min(prompt_size(previous), prompt_size(request))
        miss = find_miss(agent, previous, request, repeated=repeated, lifetime=lifetime, rates=rates)
        if miss and miss.why == "expired":
            yield miss


def _was_compacted_between(agent: Agent, previous: Request, request: Request) -> bool:
    latest = agent.work.compacted_at or 0
    if latest <= previous.at:
        return False
    if latest <= request.at:
        return True
    if prompt_size(request) >= prompt_size(previous):
        return False
    summaries = (entry for entry in agent.work.trail.entries if entry.kind == "summary")
    return any(previous.at < summary.at <= request.at for summary in summaries)


class Expiry(Record, frozen=True, kw_only=True):
    """An expiry is the time at which a waiting agent will lose its cache."""

    at: float
    cost: float  # The dollars that its next request will then cost above a read.

    def is_near(self, now: float) -> bool:
        return self.at - now <= _NEAR_SECONDS


def coming_expiry(agent: Agent, prices: Prices) -> Expiry | None:
    """Return when the agent's cache expires, if the agent is waiting for a child, a call or its release."""
    is_in_a_call = agent.doing and agent.ended is None
    if agent.status not in (Status.WAITING, Status.PAUSED) and not is_in_a_call:
        return None
    return next_expiry(agent, prices)


def next_expiry(agent: Agent, prices: Prices) -> Expiry | None:
    """Return when the agent's cache expires if it makes no further request."""
    latest = agent.work.latest
    lifetime = lifetime_of(agent.work.requests)
    if latest is None or lifetime is None:
        return None
    rates = prices.rates(latest)
    if rates is None:
        return None
    cost = max(0, cached_size(latest)) * max(0.0, write_rate(rates, lifetime) - rates.cache_read) / MILLION
    return Expiry(at=latest.asked + LIFETIME_SECONDS[lifetime], cost=cost)


def write_rate(rates: Rates, lifetime: str) -> float:
    return rates.cache_write_1h if lifetime == "1h" else rates.cache_write_5m
