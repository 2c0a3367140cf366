"""A response counts once, however many rows, agents or sessions hold a copy of it."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping

from msgspec.structs import replace

from agenttop.model.record import Record
from agenttop.model.usage import Request, Tokens


def merged(old: Request, new: Request) -> Request:
    """Counts grow from row to row and copies may be zeroed, so each field's maximum is the truth."""
    a, b = old.tokens, new.tokens
    fresh, context = max(a.input, b.input), max(old.context, new.context)
    for opening, final in ((old, new), (new, old)):
        if _is_opening_count(opening, final):
            fresh, context = final.tokens.input, final.context
    hour = max(a.cache_write_1h, b.cache_write_1h)
    tokens = Tokens(
        input=fresh,
        output=max(a.output, b.output),
        cache_read=max(a.cache_read, b.cache_read),
        cache_write_5m=max(a.cache_write_5m + a.cache_write_1h, b.cache_write_5m + b.cache_write_1h) - hour,
        cache_write_1h=hour,
    )
    return replace(
        old,
        tokens=tokens,
        context=context,
        lower_bound=old.lower_bound and new.lower_bound,
        fast=old.fast or new.fast,
        us_only=old.us_only or new.us_only,
        rewritten=old.rewritten or new.rewritten,
        searches=max(old.searches, new.searches),
    )


def _is_opening_count(opening: Request, final: Request) -> bool:
    """A gateway may open a stream with the whole prompt as input, and tell only at the end how much was cached."""
    return opening.tokens.prompt == opening.tokens.input and final.tokens.prompt > final.tokens.input


class Credit(Record, frozen=True, kw_only=True):
    copies: Mapping[str, Mapping[str, str]]  # For a holder, the ids that are another's, each with whose.
    raised: Mapping[str, Request]  # The responses of which a copy says more than the original. Not priced again.


def credit(holders: Iterable[tuple[str, Iterable[Request]]], replaying: Container[str] = ()) -> Credit:
    """The first holder of a response made it. One that replays another may give a gateway's response a new id."""
    firsts: dict[object, tuple[str, Request]] = {}
    copies: dict[str, dict[str, str]] = {}
    raised: dict[str, Request] = {}
    for holder, requests in holders:
        for request in requests:
            first = firsts.get(request.id)
            if first is None and request.echo and holder in replaying:
                first = firsts.get((request.echo, request.context))
            if first is None or first[0] == holder:
                firsts[request.id] = holder, request
                for size in (0, request.context) if request.echo else ():
                    firsts.setdefault((request.echo, size), (holder, request))
                continue
            owner, original = first
            copies.setdefault(holder, {})[request.id] = owner
            if (whole := merged(raised.get(original.id, original), request)) != original:
                raised[original.id] = whole
    return Credit(copies=copies, raised=raised)
