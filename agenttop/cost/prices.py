"""What a response costs: at the user's own prices, else at the list's."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache

from msgspec.structs import asdict, replace

from agenttop.cost import price_list
from agenttop.cost.model_names import FAMILIES, bare, canonical, family, is_on_bedrock, release
from agenttop.cost.price_list import Schedule
from agenttop.model.usage import Rates, Request, Tokens

US_ONLY_FACTOR = 1.1


class Prices:
    def __init__(self, own: Mapping[str, Rates], resolve: Callable[[str, str], Schedule] = price_list.resolve) -> None:
        """`own` is by model id, or a pattern with `*`."""
        self._own = {name.lower(): rates for name, rates in own.items()}
        self._resolve = resolve
        self._known: dict[tuple[str, str], Rates | Schedule] = {}

    @property
    def are_own(self) -> bool:
        return bool(self._own)

    def of(self, request: Request) -> float | None:
        """None for a model with no known price, never zero."""
        return None if (rates := self.rates(request)) is None else cost_at(request, rates)

    def rates(self, request: Request) -> Rates | None:
        key = request.model, request.route
        if (known := self._known.get(key)) is None:
            known = self._known[key] = self._look_up(*key)
        return known if isinstance(known, Rates) else _listed(request, known, request.fast)

    def at_the_dearest(self, request: Request) -> float:
        """For a model with no price: at the dearest known rates of its family, else of all."""
        every, kind = price_list.claude_schedules(), family(request.model)
        kin = [schedule for name, schedule in every.items() if kind and family(name) == kind]
        listed = [_listed(request, each, fast) for each in kin or every.values() for fast in {request.fast, False}]
        rates = [*filter(None, listed), *(() if kin else self._own.values())]
        return max((cost_at(request, each) for each in rates), default=0)

    def model_for(self, name: str, seen: Iterable[str], at: float) -> str | None:
        """An alias stands for the newest of its family that was `seen`, else listed. None if it has no price."""
        candidates = [name]
        if bare(name) in FAMILIES:
            candidates = [model for model in seen if family(model) == bare(name)]
            candidates = candidates or [model for model in price_list.claude_schedules() if family(model) == bare(name)]
        priced = (model for model in candidates if self.rates(Request(id="", model=model, at=at, tokens=Tokens())))
        return max(priced, key=release, default=None)

    def _look_up(self, model: str, route: str) -> Rates | Schedule:
        if not is_on_bedrock(route):
            return self._own_rates(model) or price_list.extracted(model) or self._resolve(model, route)
        regional = _in_region_of(route, model)
        own = self._own_rates(regional) or self._own_rates(model)
        return own or self._resolve(regional, "") or self._look_up(model, "")

    def _own_rates(self, model: str) -> Rates | None:
        name = model.lower()
        matching = (rates for pattern, rates in self._own.items() if fnmatchcase(name, pattern))
        return self._own.get(name) or next(matching, None)


def _in_region_of(bedrock_id: str, model: str) -> str:
    """A fallback, an advisor or a forecast can name another model than the one that was asked for."""
    if is_on_bedrock(model):
        return model
    if canonical(bedrock_id) == canonical(model):
        return bedrock_id
    return bedrock_id.lower().rpartition("claude")[0] + model


def is_claude_model(name: str) -> bool:
    return "claude" in name and bool(price_list.extracted(name) or price_list.resolve(name))


def _listed(request: Request, schedule: Schedule, fast: bool) -> Rates | None:
    for period in schedule:
        if request.at >= period.since:
            for above, rates in period.fast if fast else period.usual:
                if above < 0 or request.tokens.prompt > above:
                    return _in_the_us(rates) if request.us_only else rates
            break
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
