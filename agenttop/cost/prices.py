"""This module says what a response costs: at the user's own prices, else at the list's."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache

from msgspec.structs import asdict, replace

from agenttop.cost import price_list
from agenttop.cost.model_names import FAMILIES, bare_name, canonical, family, is_on_bedrock, release
from agenttop.cost.price_list import ANY_SIZE, Schedule
from agenttop.model.usage import Rates, Request, Tokens

US_ONLY_FACTOR = 1.1


class Prices:
    """It prices requests, and remembers what it has looked up for each model."""

    def __init__(self, own: Mapping[str, Rates], resolve: Callable[[str, str], Schedule] = price_list.resolve) -> None:
        """`own` has the user's rates, by a model's id or a pattern with `*`."""
        self._own = {name.lower(): rates for name, rates in own.items()}
        self._resolve = resolve
        self._known: dict[tuple[str, str], Rates | Schedule] = {}

    @property
    def are_own(self) -> bool:
        return bool(self._own)

    def of(self, request: Request) -> float | None:
        """Return a request's cost. For a model with no known price that is None, never zero."""
        rates = self.rates(request)
        if rates is None:
            return None
        return cost_at(request, rates)

    def rates(self, request: Request) -> Rates | None:
        """Return the rates that hold for this request, given its time, size and speed."""
        key = (request.model, request.route)
        known = self._known.get(key)
        if known is None:
            known = self._look_up(request.model, request.route)
            self._known[key] = known
        if isinstance(known, Rates):
            return known
        return _listed(request, known, request.fast)

    def at_the_dearest(self, request: Request) -> float:
        """Price a request whose model has no price at the dearest known rates of its family, else of all models."""
        schedules = list(_schedules_in(family(request.model)).values())
        candidates: list[Rates | None] = []
        if not schedules:
            schedules = list(price_list.claude_schedules().values())
            candidates += self._own.values()
        for schedule in schedules:
            candidates.append(_listed(request, schedule, fast=False))
            if request.fast:
                candidates.append(_listed(request, schedule, fast=True))
        return max((cost_at(request, rates) for rates in candidates if rates), default=0)

    def model_for(self, name: str, seen: Iterable[str], at: float) -> str | None:
        """Return the model that a name stands for, or None if it has no price.

        An alias stands for the newest of its family that was `seen`, or else the newest that is listed.
        """
        alias = bare_name(name)
        if alias in FAMILIES:
            candidates = [model for model in seen if family(model) == alias] or list(_schedules_in(alias))
        else:
            candidates = [name]
        priced = (model for model in candidates if self.rates(Request(id="", model=model, at=at, tokens=Tokens())))
        return max(priced, key=release, default=None)

    def _look_up(self, model: str, route: str) -> Rates | Schedule:
        """The user's rates come first. On Bedrock, a region's price comes before the maker's."""
        if not is_on_bedrock(route):
            return self._own_rates(model) or price_list.extracted(model) or self._resolve(model, route)
        regional = _in_region_of(route, model)
        own = self._own_rates(regional) or self._own_rates(model)
        return own or self._resolve(regional, "") or self._look_up(model, "")

    def _own_rates(self, model: str) -> Rates | None:
        name = model.lower()
        if name in self._own:
            return self._own[name]
        return next((rates for pattern, rates in self._own.items() if fnmatchcase(name, pattern)), None)


def _in_region_of(bedrock_id: str, model: str) -> str:
    """Return the model's id in the region of `bedrock_id`.

    A fallback, an advisor or a forecast can name another model than the one that was asked for.
    """
    if is_on_bedrock(model):
        return model
    if canonical(bedrock_id) == canonical(model):
        return bedrock_id
    return bedrock_id.lower().rpartition("claude")[0] + model


def is_claude_model(name: str) -> bool:
    """Say whether the price list knows this as one of Claude's models."""
    return "claude" in name and bool(price_list.extracted(name) or price_list.resolve(name))


def _schedules_in(model_family: str | None) -> dict[str, Schedule]:
    if model_family is None:
        return {}
    return {name: schedule for name, schedule in price_list.claude_schedules().items() if family(name) == model_family}


def _listed(request: Request, schedule: Schedule, fast: bool) -> Rates | None:
    """Return the rates for the request's period and tier. It runs for every request, so it uses plain loops."""
    for period in schedule:
        if request.at < period.since:
            continue
        tiers = period.fast if fast else period.usual
        for start, rates in tiers:
            if start == ANY_SIZE or request.tokens.prompt > start:
                return _in_the_us(rates) if request.us_only else rates
        return None
    return None


@cache
def _in_the_us(rates: Rates) -> Rates:
    dearer = {kind: rate * US_ONLY_FACTOR for kind, rate in asdict(rates).items() if kind != "searches"}
    return replace(rates, **dearer)


def cost_at(request: Request, rates: Rates) -> float:
    tokens = request.tokens
    cost = (
        tokens.input * rates.input
        + tokens.output * rates.output
        + tokens.cache_read * rates.cache_read
        + tokens.cache_write_5m * rates.cache_write_5m
        + tokens.cache_write_1h * rates.cache_write_1h
    )
    return cost / 1e6 + request.searches * rates.searches / 1e3
