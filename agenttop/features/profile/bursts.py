"""This module cuts an agent's turns into bursts, which are what the replay plays.

A burst's turns follow each other so closely that no change could make any but the first miss the cache. So the replay
need ask only what each burst's first turn would have read.
"""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from agenttop.features.profile.misses import changes_effort, changes_model, is_miss, lifetimes_after, outlasts_cache
from agenttop.features.profile.prompt_cost import prompt_size
from agenttop.features.profile.prompt_layout import PromptLayout
from agenttop.model.usage import Request, Tokens

_TIER_TOKENS = 100_000  # Rates change at multiples of this.
_SHORTEST_LIFETIME = "5m"


class Burst(Struct, gc=False, kw_only=True):
    """A burst is a stretch of one agent's turns, at one set of rates."""

    turns: range
    first: Request
    later_tokens: Tokens  # The sum over all turns but the first.
    last_asked: float
    lifetime: str
    repeated: float  # The tokens at the start of its first prompt that had been sent before.
    continues: Burst | None  # The burst before, if the conversation can be read from that one's cache.


def bursts_of(layout: PromptLayout, since: float) -> Iterator[Burst]:
    """Yield the agent's bursts in order. It must have taken a turn."""
    turns = layout.turns
    lifetimes = lifetimes_after(turns)
    starts = [index for index in range(len(turns)) if _starts_a_burst(layout, index, since)]
    ends = [*starts[1:], len(turns)]
    previous = None
    for start, end in zip(starts, ends, strict=True):
        if previous and _loses_cache_anyway(layout, start):
            previous = None
        burst = Burst(
            turns=range(start, end),
            first=turns[start],
            later_tokens=Tokens.sum([turn.tokens for turn in turns[start + 1 : end]]),
            last_asked=turns[end - 1].asked,
            lifetime=lifetimes[end - 1],
            repeated=layout.repeated[start],
            continues=previous,
        )
        yield burst
        previous = burst


def is_far_from(previous_size: float, size: float, wait_seconds: float) -> bool:
    """Say whether a turn may have other rates than the one before it, or may find that one's cache expired."""
    return previous_size // _TIER_TOKENS != size // _TIER_TOKENS or outlasts_cache(wait_seconds, _SHORTEST_LIFETIME)


def _starts_a_burst(layout: PromptLayout, index: int, since: float) -> bool:
    if index == 0 or index in layout.rewritten:
        return True
    previous = layout.turns[index - 1]
    request = layout.turns[index]
    return (
        changes_model(previous, request)
        or previous.at < since <= request.at
        or is_far_from(prompt_size(previous), prompt_size(request), request.asked - previous.asked)
        or is_miss(previous, request, layout.repeated[index])
    )


def _loses_cache_anyway(layout: PromptLayout, index: int) -> bool:
    """Say whether the turn lost the cache in a way that no longer lifetime would have prevented."""
    if index in layout.rewritten:
        return True
    previous = layout.turns[index - 1]
    request = layout.turns[index]
    if request.rewritten or changes_effort(previous, request):
        return is_miss(previous, request, layout.repeated[index])
    return False
