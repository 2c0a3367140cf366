"""This module splits an agent's bill into samples, each of which is what one thing cost.

A piece of the prompt pays for its first sending, and for a cache read in each later turn. What a turn paid above that
is a cache miss. What is left of the bill is `other`.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from agenttop.cost.prices import Prices
from agenttop.features.profile.misses import find_miss, lifetimes_after
from agenttop.features.profile.output_samples import OutputCost, output_samples
from agenttop.features.profile.prompt_cost import MILLION, dollars_above_a_read, prefix_microdollars, prompt_size
from agenttop.features.profile.prompt_layout import PromptLayout
from agenttop.features.profile.responses import responses_of
from agenttop.model.agent import Agent
from agenttop.model.entry import Entry
from agenttop.model.profile import Cause, Sample
from agenttop.model.usage import Rates, Request

_FREE = Rates(input=0, output=0, cache_read=0, cache_write_5m=0, cache_write_1h=0, searches=0)
_LEAST_DOLLARS = 1e-10  # Below this lies only the rounding of floats.


class _Account(Struct, gc=False):
    """An account is a sample that is still being added up."""

    cause: Cause
    part: str
    entry: Entry | None
    at: float
    cost: float
    tokens: float


class _Accounts:
    """There is an account for each result or message, for each response, for each part of the set-up, and for each
    cause in the rest of each of the user's turns.
    """

    def __init__(self, agent: Agent) -> None:
        self.outputs: dict[str, OutputCost] = defaultdict(OutputCost)  # The keys are the ids of turns.
        self._agent_id = agent.id
        self._user_turn_starts = agent.work.message_times if agent.parent is None else ()
        self._accounts: dict[object, _Account] = {}

    def add(
        self, cause: Cause, at: float, cost: float, tokens: float, part: str = "", entry: Entry | None = None
    ) -> None:
        key: object
        if cause == "setup":
            key = part
            entry = None
        elif entry:
            key = id(entry)
            at = entry.at
        else:
            key = (cause, part, bisect_right(self._user_turn_starts, at))
        account = self._accounts.get(key)
        if account is None:
            self._accounts[key] = _Account(cause, part, entry, at, cost, tokens)
        else:
            account.cost += cost
            account.tokens += tokens

    def samples(self) -> list[Sample]:
        return [
            Sample(
                agent=self._agent_id,
                cause=account.cause,
                part=account.part,
                entry=account.entry,
                at=account.at,
                cost=account.cost,
                tokens=account.tokens,
            )
            for account in self._accounts.values()
            if account.cost > _LEAST_DOLLARS
        ]


def samples_of(agent: Agent, layout: PromptLayout, prices: Prices, since: float) -> list[Sample]:
    """Return samples that add up to the priced cost of the agent's requests from `since` on."""
    accounts = _Accounts(agent)
    turn_rates = [_rates(turn, prices, since) for turn in layout.turns]
    _charge_pieces(accounts, layout, turn_rates)
    _charge_all_but_prompts(accounts, agent, prices, since)
    misses = _charge_repeats(accounts, agent, layout, turn_rates)
    return accounts.samples() + _response_samples(agent, accounts.outputs) + misses


def input_samples(agent: Agent, layout: PromptLayout, prices: Prices, since: float) -> list[Sample]:
    """Return only the samples of what the agent was sent, which take a quarter of the time of all."""
    accounts = _Accounts(agent)
    _charge_pieces(accounts, layout, [_rates(turn, prices, since) for turn in layout.turns])
    return accounts.samples()


def _response_samples(agent: Agent, costs: dict[str, OutputCost]) -> list[Sample]:
    turns = [request for request in agent.work.requests if request.role == "turn"]
    responses = responses_of(agent.work.trail.entries, turns)
    samples = []
    for turn in turns:
        samples += output_samples(agent.id, turn, responses[turn.id], costs[turn.id])
    return samples


def _rates(request: Request, prices: Prices, since: float) -> Rates:
    """A request that has no price, or came before `since`, counts as free."""
    if request.cost is None or request.at < since:
        return _FREE
    return prices.rates(request) or _FREE


def _charge_pieces(accounts: _Accounts, layout: PromptLayout, turn_rates: list[Rates]) -> None:
    turns = layout.turns
    # These are running totals, so that the sum over a piece's turns takes one subtraction.
    read_rates_before = [0.0, *accumulate(map(_read_rate, turns, layout.repeated, turn_rates))]
    priced_turns_before = [0, *accumulate([rates is not _FREE for rates in turn_rates])]
    for piece in layout.pieces:
        first = piece.first_turn
        end = min(piece.end_turn, len(turns))
        tokens = turns[first].tokens
        rates = turn_rates[first]
        paid = prefix_microdollars(piece.start + piece.tokens, tokens, rates)
        paid -= prefix_microdollars(piece.start, tokens, rates)
        paid += piece.tokens * (read_rates_before[end] - read_rates_before[first + 1])
        billed_tokens = piece.tokens * (priced_turns_before[end] - priced_turns_before[first])
        if not piece.request:
            accounts.add(piece.cause, turns[first].at, paid / MILLION, billed_tokens, piece.part, piece.entry)
            continue
        output = accounts.outputs[piece.request]
        output.carrying += paid / MILLION
        output.carried_tokens += billed_tokens
        output.sent_back += piece.tokens


def _read_rate(turn: Request, repeated: float, rates: Rates) -> float:
    if repeated <= turn.tokens.cache_read:
        return rates.cache_read
    # Where the user's own prices make a read the dearer, no token costs more than was paid for it.
    return min(rates.cache_read, prefix_microdollars(repeated, turn.tokens, rates) / repeated)


def _charge_all_but_prompts(accounts: _Accounts, agent: Agent, prices: Prices, since: float) -> None:
    """Charge each turn's output, the requests that are no turns, and whatever else is on the bill."""
    for request in agent.work.requests:
        if request.cost is None or request.at < since:
            continue
        tokens = request.tokens
        if request.role != "turn":
            accounts.add("compaction" if request.compacts else "other", request.at, request.cost, tokens.total)
            continue
        rates = _rates(request, prices, since)
        for_output = tokens.output * rates.output
        accounts.outputs[request.id].writing = for_output / MILLION
        size = prompt_size(request)
        unexplained = request.cost - (for_output + prefix_microdollars(size, tokens, rates)) / MILLION
        if unexplained > _LEAST_DOLLARS:
            accounts.add("other", request.at, unexplained, tokens.prompt - size)


def _charge_repeats(accounts: _Accounts, agent: Agent, layout: PromptLayout, turn_rates: list[Rates]) -> list[Sample]:
    """Charge what each turn paid above a read for the tokens that it repeated, and return a sample for each miss.

    These samples have no tokens, because those are counted under the causes that sent them.
    """
    samples = []
    turns = layout.turns
    lifetimes = lifetimes_after(turns)
    for index in range(1, len(turns)):
        request = turns[index]
        repeated = layout.repeated[index]
        if repeated <= request.tokens.cache_read:
            continue
        cost = dollars_above_a_read(repeated, request.tokens, turn_rates[index])
        if not cost:
            continue
        miss = find_miss(
            agent,
            turns[index - 1],
            request,
            repeated=repeated,
            lifetime=lifetimes[index - 1],
            rates=turn_rates[index],
            is_rewritten=index in layout.rewritten,
        )
        if miss is None:  # The tokens had been sent before, but were never cached.
            accounts.add("cache-miss", request.at, cost, tokens=0)
        else:
            miss = replace(miss, waited_for=layout.waited_for.get(index))
            samples.append(Sample(agent=agent.id, cause="cache-miss", miss=miss, at=miss.at, cost=cost, tokens=0))
    return samples
