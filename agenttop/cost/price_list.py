"""A model's list prices through time, from genai-prices. That is slow to import, so what it says is kept."""

from __future__ import annotations

import os
import re
from datetime import UTC, date, datetime
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import msgspec

from agenttop.cost.local_models import runs_locally
from agenttop.cost.model_names import bare, canonical, is_claude, is_on_bedrock
from agenttop.model.record import Record
from agenttop.model.usage import Rates

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

EXTRACT = os.path.join(os.path.dirname(__file__), "claude_prices.json")

Tiers = tuple[tuple[int, Rates], ...]  # Rates above a prompt size, the highest first. Empty where none is known.


class Period(Record, frozen=True, kw_only=True):
    since: float
    usual: Tiers
    fast: Tiers


Schedule = tuple[Period, ...]  # The latest first. Empty for an unknown model.


class Extract(msgspec.Struct, frozen=True, kw_only=True):
    """What one release of genai-prices says of Claude's models. `make prices` writes it."""

    release: str
    day: str
    schedules: dict[str, Schedule]


def package_file() -> str:
    """Changes with the list."""
    spec = find_spec("genai_prices")
    return (spec and spec.origin) or ""


def list_day() -> str:
    """The list has no date of its own. This is when the extract was made, or else when the list was installed."""
    return _read_extract().day if _extract() else date.fromtimestamp(os.path.getmtime(package_file())).isoformat()


def extracted(name: str) -> Schedule | None:
    """None if genai-prices has to be asked."""
    return None if is_on_bedrock(name) else _extract().get(canonical(name) or "")


def claude_schedules() -> dict[str, Schedule]:
    return _extract() or resolve_claude()


@cache
def _extract() -> dict[str, Schedule]:
    """Empty unless that very release is installed."""
    extract = _read_extract()
    packages = os.path.dirname(os.path.dirname(package_file()))
    return extract.schedules if os.path.isdir(f"{packages}/genai_prices-{extract.release}.dist-info") else {}


def _read_extract() -> Extract:
    with open(EXTRACT, "rb") as file:
        return msgspec.json.decode(file.read(), type=Extract)


def resolve_claude() -> dict[str, Schedule]:
    from genai_prices.data_snapshot import get_snapshot

    models = (model for provider in get_snapshot().providers if provider.id == "anthropic" for model in provider.models)
    return {name: resolve(name) for model in models if (name := canonical(model.id))}


def resolve(name: str, endpoint: str = "") -> Schedule:
    if (model := _model(name, endpoint)) is None:
        return ()
    dated = (*(model.prices if isinstance(model.prices, list) else ()), *(model.price_variants or ()))
    days = {date(1970, 1, 1), *filter(None, (getattr(each.constraint, "start_date", None) for each in dated))}
    periods = []
    for start in (datetime(day.year, day.month, day.day, tzinfo=UTC) for day in sorted(days, reverse=True)):
        usual, fast = model.get_prices(start), model.get_prices(start, {"speed": "fast"})
        # Fast mode costs more, so where the list gives the same price it does not know.
        periods.append(Period(since=start.timestamp(), usual=_tiers(usual), fast=() if fast == usual else _tiers(fast)))
    return tuple(periods)


def _where_to_look(name: str, endpoint: str) -> list[tuple[str, str]]:
    """Each place is a name and a provider. With no provider, the list goes by the model's maker."""
    from genai_prices.data_snapshot import get_snapshot

    if is_on_bedrock(name):
        return [(name, "aws")]
    if is_claude(name):
        return [(canonical(name) or name, "anthropic"), (name, "")]
    for provider in get_snapshot().providers:
        if provider.id != "anthropic" and re.match(provider.api_pattern, endpoint):
            return [(name, provider.id)]
    return [] if runs_locally(name, endpoint) else [(name, "anthropic"), (name, "")]


def _model(name: str, endpoint: str) -> ModelInfo | None:
    from genai_prices.data_snapshot import get_snapshot

    for reference, provider in _where_to_look(bare(name), endpoint):
        try:
            model = get_snapshot().find_provider_model(reference, None, provider or None, None)[1]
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


def _tiers(listed: Any) -> Tiers:
    kinds = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
    prices = {kind: getattr(listed, f"{kind}_mtok") for kind in kinds}
    if prices["input"] is None or prices["output"] is None:
        return ()
    starts = {-1, *(tier.start for each in prices.values() for tier in getattr(each, "tiers", ()))}
    return tuple((start, _rates_above(start, prices, listed)) for start in sorted(starts, reverse=True))


def _rates_above(start: int, prices: dict[str, Any], listed: Any) -> Rates:
    def rate(kind: str, times_input: float = 1) -> float:
        if (price := prices[kind]) is None:
            return rate("input") * times_input
        reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= start]
        return float(reached[-1] if reached else getattr(price, "base", price))

    return Rates(
        input=rate("input"),
        output=rate("output"),
        cache_read=rate("cache_read"),
        cache_write_5m=rate("cache_write", 1.25),
        cache_write_1h=rate("cache_write_1h", 2),
        **({"searches": float(listed.web_searches_kcount)} if listed.web_searches_kcount else {}),
    )
