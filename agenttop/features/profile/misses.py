"""When a cache was lost, or is about to be. The bill alone tells: no entry is needed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agenttop.cost.prices import Prices
from agenttop.features.profile.prompt_layout import size_of
from agenttop.model.agent import Agent, Status
from agenttop.model.profile import Miss, Why
from agenttop.model.record import Record
from agenttop.model.usage import Rates, Request, Tokens

SECONDS = {"5m": 300, "1h": 3600}
_NEAR_SECONDS = 120
_SLACK_TOKENS = 100  # A prompt's last few tokens lie past its cache entry.


class Expiry(Record, frozen=True, kw_only=True):
    at: float
    cost: float  # Above a read.

    def is_near(self, now: float) -> bool:
        return self.at - now <= _NEAR_SECONDS


def lifetime_of(requests: Sequence[Request]) -> str | None:
    """Of the latest entry that was written."""
    return next(filter(None, map(lifetime_written, reversed(requests))), None)


def lifetime_written(request: Request) -> str | None:
    """With both in one prompt, the shorter comes last, and so holds the conversation."""
    tokens = request.tokens
    return (
        None if request.role != "turn" else "5m" if tokens.cache_write_5m else "1h" if tokens.cache_write_1h else None
    )


def paid_up_to(place: float, tokens: Tokens, rates: Rates) -> float:
    """In millionths of a dollar. A prompt is read, then written for an hour, then for 5 minutes, then not cached."""
    if place <= tokens.cache_read:
        return place * rates.cache_read
    paid, place = tokens.cache_read * rates.cache_read, place - tokens.cache_read
    if place <= tokens.cache_write_1h:
        return paid + place * rates.cache_write_1h
    paid, place = paid + tokens.cache_write_1h * rates.cache_write_1h, place - tokens.cache_write_1h
    if place <= tokens.cache_write_5m:
        return paid + place * rates.cache_write_5m
    return paid + tokens.cache_write_5m * rates.cache_write_5m + (place - tokens.cache_write_5m) * rates.input


def above_a_read(kept: float, tokens: Tokens, rates: Rates) -> float:
    """Dollars, for the start of a prompt that had been sent before."""
    return max(0.0, paid_up_to(kept, tokens, rates) - kept * rates.cache_read) / 1e6


def is_miss(before: Request, request: Request, kept: float) -> bool:
    return request.tokens.cache_read < min(kept, size_of(before) - before.tokens.input) - _SLACK_TOKENS


def why_missed(before: Request, request: Request, lifetime: str, is_rewritten: bool) -> Why:
    if (before.model, before.fast) != (request.model, request.fast):
        return "model"
    if request.asked - before.asked >= SECONDS[lifetime]:
        return "expired"
    if changes_effort(before, request):
        return "effort"
    return "rewritten" if is_rewritten or request.rewritten else "unknown"


def changes_effort(before: Request, request: Request) -> bool:
    """An effort that is not recorded shows no change."""
    return bool(before.effort and request.effort) and before.effort != request.effort


def expiries(agent: Agent, prices: Prices) -> Iterator[Miss]:
    """Those after which the whole conversation was sent again."""
    before, lifetime, compacted_at = None, "5m", agent.work.compacted_at or 0
    for request in agent.work.requests:
        if request.role != "turn" or not request.context:
            continue
        if before and request.asked - before.asked >= SECONDS[lifetime] and not before.at < compacted_at <= request.at:
            kept, rates = size_of(before), prices.rates(request)
            is_expired = why_missed(before, request, lifetime, is_rewritten=False) == "expired"
            if is_expired and rates and kept <= size_of(request) and is_miss(before, request, kept):
                cost = above_a_read(kept, request.tokens, rates)
                yield Miss(
                    agent=agent.id, request=request.id, since=before.asked, at=request.asked, why="expired", cost=cost
                )
        before, lifetime = request, lifetime_written(request) or lifetime


def coming_expiry(agent: Agent, prices: Prices) -> Expiry | None:
    """For one that waits, on a child or a call."""
    latest, lifetime = agent.work.latest, lifetime_of(agent.work.requests)
    is_waiting = agent.status is Status.WAITING or (agent.doing and agent.ended is None)
    if not (is_waiting and latest and lifetime and (rates := prices.rates(latest))):
        return None
    write = rates.cache_write_1h if lifetime == "1h" else rates.cache_write_5m
    cost = max(0, size_of(latest) - latest.tokens.input) * max(0.0, write - rates.cache_read) / 1e6
    return Expiry(at=latest.asked + SECONDS[lifetime], cost=cost)
