"""This module says how large a prompt was, and what any stretch of it cost."""

from __future__ import annotations

from agenttop.model.agent import Agent
from agenttop.model.usage import Rates, Request, Tokens

MILLION = 1e6  # Rates are for a million tokens, so tokens times a rate are microdollars.


def prompt_size(request: Request) -> int:
    """Return the prompt's tokens in the request's last pass. Earlier passes are billed on top."""
    billed = request.tokens.prompt
    return request.context if request.context < billed else billed  # This is hot, and `min` takes twice as long.


def cached_size(request: Request) -> int:
    """Return how many of the prompt's tokens the request left in the cache."""
    return prompt_size(request) - request.tokens.input


def turns_of(agent: Agent) -> list[Request]:
    """Return the requests that sent the agent's conversation and were billed for it."""
    return [request for request in agent.work.requests if request.role == "turn" and prompt_size(request)]


def prefix_microdollars(length: float, tokens: Tokens, rates: Rates) -> float:
    """Return what the first `length` tokens of a prompt cost.

    A prompt's start is read from the cache. The next part is written for an hour, the next for 5 minutes, and the end
    is not cached. The steps are written out, because this runs twice for every piece of every prompt.
    """
    if length <= tokens.cache_read:
        return length * rates.cache_read
    paid = tokens.cache_read * rates.cache_read
    length -= tokens.cache_read

    if length <= tokens.cache_write_1h:
        return paid + length * rates.cache_write_1h
    paid += tokens.cache_write_1h * rates.cache_write_1h
    length -= tokens.cache_write_1h

    if length <= tokens.cache_write_5m:
        return paid + length * rates.cache_write_5m
    paid += tokens.cache_write_5m * rates.cache_write_5m
    length -= tokens.cache_write_5m

    return paid + length * rates.input


def dollars_above_a_read(length: float, tokens: Tokens, rates: Rates) -> float:
    """Return how much more the first `length` tokens of a prompt cost than if all had been read from the cache."""
    return max(0.0, prefix_microdollars(length, tokens, rates) - length * rates.cache_read) / MILLION
