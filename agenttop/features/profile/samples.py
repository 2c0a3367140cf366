"""Prices each piece of a layout by where it lay. What is left of the bill is `other`."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate

from agenttop.cost.prices import Prices
from agenttop.features.profile.misses import above_a_read, is_miss, lifetime_written, paid_up_to, why_missed
from agenttop.features.profile.prompt_layout import PromptLayout, size_of
from agenttop.model.agent import Agent
from agenttop.model.entry import Entry
from agenttop.model.profile import Cause, Miss, Sample
from agenttop.model.usage import Rates, Request

_FREE = Rates(input=0, output=0, cache_read=0, cache_write_5m=0, cache_write_1h=0, searches=0)
_LEAST = 1e-10  # Dollars. Below this lies only the rounding of floats.


class _Accounts:
    """One for each result or message, each part of the set-up, and the rest of each of the user's turns."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self._told_at = agent, agent.work.told_at if agent.parent is None else ()
        self._open: dict[object, tuple[Cause, str, Entry | None, float, list[float]]] = {}

    def add(self, cause: Cause, part: str, entry: Entry | None, at: float, cost: float, tokens: float) -> None:
        if cause == "setup":
            key: object = part
            entry = None
        else:
            key = id(entry) if entry else (cause, bisect_right(self._told_at, at))
        if (account := self._open.get(key)) is None:
            self._open[key] = cause, part, entry, entry.at if entry else at, [cost, tokens]
        else:
            account[4][0] += cost
            account[4][1] += tokens

    def samples(self) -> list[Sample]:
        agent = self._agent.id
        return [
            Sample(agent=agent, cause=cause, part=part, entry=entry, at=at, cost=cost, tokens=tokens)
            for cause, part, entry, at, (cost, tokens) in self._open.values()
            if cost > _LEAST
        ]


def samples_of(agent: Agent, layout: PromptLayout, prices: Prices, since: float) -> list[Sample]:
    """They add up to the priced cost of its requests from `since` on."""

    def rates_of(request: Request) -> Rates:
        return (prices.rates(request) if request.cost is not None and request.at >= since else None) or _FREE

    accounts, turns = _Accounts(agent), layout.turns
    rates = list(map(rates_of, turns))
    # Where the user's own prices make a read the dearer, no token costs more than was paid for it.
    reads = [
        min(each.cache_read, paid_up_to(kept, turn.tokens, each) / kept)
        if kept > turn.tokens.cache_read
        else each.cache_read
        for turn, kept, each in zip(turns, layout.kept, rates, strict=True)
    ]
    read_by, sent_by = [0.0, *accumulate(reads)], [0, *accumulate([each is not _FREE for each in rates])]
    for piece in layout.pieces:
        first, end, start, size = piece.first, min(piece.end, len(turns)), piece.start, piece.tokens
        tokens, its = turns[first].tokens, rates[first]
        cost = paid_up_to(start + size, tokens, its) - paid_up_to(start, tokens, its)
        cost += size * (read_by[end] - read_by[first + 1])
        at = turns[first - (piece.cause == "output" and first > 0)].at
        accounts.add(piece.cause, piece.part, piece.entry, at, cost / 1e6, size * (sent_by[end] - sent_by[first]))
    sent = {turn.id: paid_up_to(size_of(turn), turn.tokens, its) for turn, its in zip(turns, rates, strict=True)}
    for request in agent.work.requests:
        if request.cost is None or request.at < since:
            continue
        at, tokens = request.at, request.tokens
        if request.role != "turn":
            accounts.add("compaction" if request.compacts else "other", "", None, at, request.cost, tokens.total)
            continue
        output = tokens.output * rates_of(request).output
        accounts.add("output", "", None, at, output / 1e6, tokens.output)
        if (rest := request.cost - (output + sent.get(request.id, 0)) / 1e6) > _LEAST:
            accounts.add("other", "", None, at, rest, tokens.prompt - size_of(request))
    misses = _misses(agent, layout, rates, accounts)
    return accounts.samples() + misses


def _misses(agent: Agent, layout: PromptLayout, rates: list[Rates], accounts: _Accounts) -> list[Sample]:
    """Their tokens are counted under their causes."""
    found, turns, lifetime = [], layout.turns, "5m"
    for turn in range(1, len(turns)):
        before, request, kept = turns[turn - 1], turns[turn], layout.kept[turn]
        lifetime = lifetime_written(before) or lifetime
        if kept <= request.tokens.cache_read or not (cost := above_a_read(kept, request.tokens, rates[turn])):
            continue
        if not is_miss(before, request, kept):
            accounts.add("cache-miss", "", None, request.at, cost, 0)
            continue
        miss = Miss(
            agent=agent.id,
            request=request.id,
            since=before.asked,
            at=request.asked,
            why=why_missed(before, request, lifetime, turn in layout.rewritten),
            cost=cost,
            waited_for=layout.waited_for.get(turn),
        )
        found.append(Sample(agent=agent.id, cause="cache-miss", miss=miss, at=miss.at, cost=cost, tokens=0))
    return found
