"""List prices, from genai-prices' bundled data."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import cache
from typing import TYPE_CHECKING, Any

from agenttop.cost.model_names import canonical, family
from agenttop.model.usage import Rates, Request

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

US_ONLY_FACTOR = 1.1
_DAY = 86_400


Tiers = tuple[tuple[int, Rates], ...]  # Rates above a prompt size, the highest first.


def price(request: Request) -> float | None:
    """None for a model with no known price, never zero."""
    prompt = sum(request.tokens) - request.tokens[1]
    for above, rates in _tiers(request.model, request.fast, int(request.at // _DAY)):
        if prompt > above:
            return _cost(request, rates, US_ONLY_FACTOR if request.us_only else 1)
    return None


def _cost(request: Request, rates: Rates, factor: float = 1) -> float:
    fresh, output, read, write_5m, write_1h = request.tokens
    cost = fresh * rates[0] + output * rates[1] + read * rates[2] + write_5m * rates[3] + write_1h * rates[4]
    return cost * factor / 1e6 + request.searches * rates[5] / 1e3


class OwnPrices:
    """The user's prices, by model id or a pattern with `*`, before the list's."""

    def __init__(self, rates: Mapping[str, Rates]) -> None:
        self._rates = {name.lower(): each for name, each in rates.items()}
        self._found: dict[str, Rates | None] = {}

    def __call__(self, request: Request) -> float | None:
        if request.model not in self._found:
            name = request.model.lower()
            matching = (each for pattern, each in self._rates.items() if fnmatchcase(name, pattern))
            self._found[request.model] = self._rates.get(name) or next(matching, None)
        rates = self._found[request.model]
        return _cost(request, rates) if rates else price(request)


def at_the_dearest(request: Request, own: Iterable[Rates] = ()) -> float:
    """For a model with no price: at the dearest known rates of its family, else of all."""
    from genai_prices.data_snapshot import get_snapshot

    listed = [
        model.id for provider in get_snapshot().providers if provider.id == "anthropic" for model in provider.models
    ]
    kin = [name for name in listed if family(name) and family(name) == family(request.model)]
    costs = [price(request._replace(model=name, fast=fast)) for name in kin or listed for fast in {request.fast, False}]
    return max([*filter(None, costs), *(_cost(request, rates) for rates in own if not kin)], default=0.0)


def is_claude_model(name: str) -> bool:
    return "claude" in name and _model(name) is not None


@cache
def _model(name: str) -> ModelInfo | None:
    from genai_prices.data_snapshot import get_snapshot  # Slow to import, so not before the first price.

    name = re.sub(r"\[\w+\]$", "", name).lower()
    if "anthropic.claude" in name:
        attempts: list[tuple[str, str | None]] = [(name, "aws")]
    else:
        attempts = [(canonical(name) or name, "anthropic"), (name, None)]
    for reference, provider in attempts:
        try:
            model = get_snapshot().find_provider_model(reference, None, provider, None)[1]
        except LookupError:
            continue
        return model if _same_release(reference, model.id) else None
    return None


def _same_release(name: str, listed: str) -> bool:
    """The price list matches by prefix, which would give a future claude-opus-5-9 the price of claude-opus-5."""

    def release(text: str) -> list[str]:
        found = re.search(r"claude-[a-z]+((?:[-.]\d{1,2}(?!\d))+)", text)
        return [number for number in re.findall(r"\d+", found[1]) if number != "0"] if found else []

    return not release(listed) or not release(name) or release(name) == release(listed)


@cache
def _tiers(name: str, fast: bool, day: int) -> Tiers:
    model = _model(name)
    if model is None:
        return ()
    listed = model.get_prices(datetime.fromtimestamp(day * _DAY, UTC), {"speed": "fast"} if fast else None)
    if fast and listed == model.get_prices(datetime.fromtimestamp(day * _DAY, UTC)):
        return ()  # Fast mode costs more, and the list does not say how much.
    prices: list[Any] = [
        getattr(listed, f"{kind}_mtok") for kind in ("input", "output", "cache_read", "cache_write", "cache_write_1h")
    ]
    if prices[0] is None or prices[1] is None:
        return ()
    starts = {-1, *(tier.start for each in prices for tier in getattr(each, "tiers", ()))}
    return tuple((start, _rates_above(start, prices, listed)) for start in sorted(starts, reverse=True))


def _rates_above(start: int, prices: list[Any], listed: Any) -> Rates:
    def rate(each: Any) -> float:
        reached = [tier.price for tier in getattr(each, "tiers", ()) if tier.start <= start]
        return float(reached[-1] if reached else getattr(each, "base", each))

    fresh = rate(prices[0])
    defaults = (fresh, 0.0, fresh, fresh * 1.25, fresh * 2)
    rates = [default if each is None else rate(each) for each, default in zip(prices, defaults, strict=True)]
    return Rates(*rates, *([float(listed.web_searches_kcount)] if listed.web_searches_kcount else []))
