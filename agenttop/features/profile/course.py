"""A course is another sequence of turns for an agent, which the replay prices in place of the real one.

A forecast about context starts from `real_turns`, and resizes, adds or drops turns. It says only how large each prompt
would be, and how much of it the turn before had sent. What is then read from the cache, and at what price, is left to
the replay.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

from msgspec import Struct
from msgspec.structs import replace

from agenttop.features.profile.bursts import Burst, is_far_from
from agenttop.features.profile.misses import changes_model, is_miss, lifetimes_after, outlasts_cache
from agenttop.features.profile.prompt_cost import prompt_size
from agenttop.features.profile.prompt_layout import PromptLayout
from agenttop.model.record import Record
from agenttop.model.usage import Request, Tokens


class Turn(Struct, frozen=True, gc=False, kw_only=True):
    """A turn is one request of a course."""

    like: Request  # This gives its time, its model and its rates, but none of its counts.
    size: float  # The tokens in its prompt.
    repeated: float  # The tokens at the start of its prompt that it can read from the turn before, if that is cached.
    output: int
    lifetime: str
    uncached: float = 0.0  # The tokens at the end of its prompt that are not written to the cache.
    cold_read: float | None = None  # What it reads without the turn before. If None, the shared layers decide.
    stays_warm: bool = False  # Its real bill shows that the cache outlived a long wait.
    earlier_passes: int = 0  # The tokens that it was billed for beyond its last pass, which count as read.

    def resized(self, tokens: float) -> Turn:
        """Return this turn with so many more tokens, or fewer, which the turn before it had too."""
        if not tokens:
            return self
        repeated = max(0.0, self.repeated + tokens) if self.repeated else 0.0
        uncached = self.size + tokens if self.uncached == self.size else self.uncached
        return replace(self, size=self.size + tokens, repeated=repeated, uncached=uncached)


class Course(Record, frozen=True, kw_only=True):
    """A course is all that one agent would have sent. With no turns, the agent would not have run."""

    turns: Sequence[Turn]
    dropped: Sequence[Request] = ()  # Its real requests that are no turns, such as compactions, and would not be made.
    spawned: Sequence[Sequence[Turn]] = ()  # The turns of each subagent that it would have started in addition.


_REAL_TURNS: WeakKeyDictionary[PromptLayout, list[Turn]] = WeakKeyDictionary()


def real_turns(layout: PromptLayout) -> list[Turn]:
    """Return the agent's turns as they were, under the layout's indexes. A course of these costs what the run did.

    Every search asks for them, so they are kept as long as the layout is. The caller must not change the list.
    """
    if layout not in _REAL_TURNS:
        _REAL_TURNS[layout] = _turns_in(layout)
    return _REAL_TURNS[layout]


def _turns_in(layout: PromptLayout) -> list[Turn]:
    turns = []
    previous = None
    lifetimes = lifetimes_after(layout.turns)
    for index, request in enumerate(layout.turns):
        size = prompt_size(request)
        earlier_passes = request.tokens.prompt - size
        read = max(0, request.tokens.cache_read - earlier_passes)
        turn = Turn(
            like=request,
            size=size,
            repeated=read,
            output=request.tokens.output,
            lifetime=lifetimes[index],
            uncached=min(size, request.tokens.input),
            earlier_passes=earlier_passes,
        )
        has_expired = previous is not None and outlasts_cache(request.asked - previous.asked, lifetimes[index - 1])
        if previous is None or is_miss(previous, request, layout.repeated[index]):
            turn = replace(turn, cold_read=read, repeated=layout.repeated[index] if has_expired else 0.0)
        elif has_expired:
            turn = replace(turn, stays_warm=True)
        turns.append(turn)
        previous = request
    return turns


def bursts_of_course(turns: Sequence[Turn], since: float) -> Iterator[tuple[Burst, Turn]]:
    """Yield the bursts of a course in order, each with its first turn."""
    starts = [index for index in range(len(turns)) if index == 0 or _starts_a_burst(turns, index, since)]
    previous = None
    for start, end in zip(starts, [*starts[1:], len(turns)], strict=False):
        first = turns[start]
        burst = Burst(
            turns=range(start, end),
            first=replace(first.like, tokens=_billed([first]), context=round(first.size)),
            later_tokens=_billed(turns[start + 1 : end]),
            last_asked=turns[end - 1].like.asked,
            lifetime=turns[end - 1].lifetime,
            repeated=min(first.repeated, first.size),
            continues=previous if first.repeated else None,
        )
        yield burst, first
        previous = burst


def _starts_a_burst(turns: Sequence[Turn], index: int, since: float) -> bool:
    previous = turns[index - 1]
    turn = turns[index]
    return (
        not turn.repeated
        or turn.lifetime != previous.lifetime
        or previous.like.at < since <= turn.like.at
        or changes_model(previous.like, turn.like)
        or is_far_from(previous.size, turn.size, turn.like.asked - previous.like.asked)
    )


def _billed(turns: Sequence[Turn]) -> Tokens:
    """Return the counts of turns that each find the one before in the cache. The replay picks the writes' lifetime."""
    sent = uncached = read = 0.0
    output = 0
    for turn in turns:
        sent += turn.size + turn.earlier_passes
        uncached += turn.uncached
        read += min(turn.repeated, turn.size - turn.uncached) + turn.earlier_passes
        output += turn.output
    written = round(sent - uncached - read)
    return Tokens(input=round(uncached), output=output, cache_read=round(read), cache_write_5m=written)
