"""A response counts once, however many rows, agents or sessions hold a copy of it."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping

from msgspec.structs import replace

from agenttop.model.record import Record
from agenttop.model.usage import Request, Tokens


def merged(old: Request, new: Request) -> Request:
    """Combine two copies of a response. Counts grow from row to row and copies may be zeroed, so the maximum holds."""
    if _is_opening_count(old, new):
        fresh_input = new.tokens.input
        context = new.context
    elif _is_opening_count(new, old):
        fresh_input = old.tokens.input
        context = old.context
    else:
        fresh_input = max(old.tokens.input, new.tokens.input)
        context = max(old.context, new.context)
    return replace(
        old,
        tokens=_largest_counts(old.tokens, new.tokens, fresh_input),
        context=context,
        lower_bound=old.lower_bound and new.lower_bound,
        fast=old.fast or new.fast,
        us_only=old.us_only or new.us_only,
        rewritten=old.rewritten or new.rewritten,
        searches=max(old.searches, new.searches),
    )


def _largest_counts(old: Tokens, new: Tokens, fresh_input: int) -> Tokens:
    # One copy may not say which of its cache writes last an hour, so the writes are compared as a whole.
    written = max(old.cache_write_5m + old.cache_write_1h, new.cache_write_5m + new.cache_write_1h)
    written_for_an_hour = max(old.cache_write_1h, new.cache_write_1h)
    return Tokens(
        input=fresh_input,
        output=max(old.output, new.output),
        cache_read=max(old.cache_read, new.cache_read),
        cache_write_5m=written - written_for_an_hour,
        cache_write_1h=written_for_an_hour,
    )


def _is_opening_count(opening: Request, final: Request) -> bool:
    """A gateway may open a stream with the whole prompt as input, and tell only at the end how much was cached."""
    return opening.tokens.prompt == opening.tokens.input and final.tokens.prompt > final.tokens.input


class Credit(Record, frozen=True, kw_only=True):
    """This says which responses are copies. A holder is an agent or a session that has a response in its files."""

    copies: Mapping[str, Mapping[str, str]]  # For each holder, it maps the id of a copy to the holder that made it.
    raised: Mapping[str, Request]  # The originals of which a copy says more, merged with it but not priced again.


def credit(holders: Iterable[tuple[str, Iterable[Request]]], replaying: Container[str] = ()) -> Credit:
    """Credit each response to its first holder.

    A holder in `replaying` may have given a gateway's response a new id, so it is also matched by echo and size.
    """
    # The values are plain pairs of a holder and a request, since one is made for every request of every session.
    originals: dict[str | tuple[int, int], tuple[str, Request]] = {}
    copies: dict[str, dict[str, str]] = {}
    raised: dict[str, Request] = {}
    for holder, requests in holders:
        for request in requests:
            first = originals.get(request.id)
            if first is None and request.echo and holder in replaying:
                first = originals.get((request.echo, request.context))
            if first is None or first[0] == holder:
                originals[request.id] = (holder, request)
                if request.echo:
                    originals.setdefault((request.echo, request.context), (holder, request))
                    originals.setdefault((request.echo, 0), (holder, request))  # A copy's counts may be zeroed.
                continue
            owner, original = first
            copies.setdefault(holder, {})[request.id] = owner
            fullest = merged(raised.get(original.id, original), request)
            if fullest != original:
                raised[original.id] = fullest
    return Credit(copies=copies, raised=raised)
