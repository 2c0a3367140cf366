"""This module gets a model's list prices through time from the genai-prices package.

That package is slow to import, so an extract of what it says of Claude's models lies beside this file.
"""

from __future__ import annotations

import os
import re
from datetime import UTC, date, datetime
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import msgspec

from agenttop.cost.local_models import runs_locally
from agenttop.cost.model_names import bare_name, canonical, is_claude, is_on_bedrock
from agenttop.model.record import Record
from agenttop.model.usage import Rates

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

EXTRACT = os.path.join(os.path.dirname(__file__), "claude_prices.json")

# Each tier is a prompt size with the rates above it, the highest first. There are none where no price is known.
Tiers = tuple[tuple[int, Rates], ...]
ANY_SIZE = -1  # The lowest tier starts here.

# Where the list has no price for a cache write, that costs so many times the input's.
_WRITE_5M_FACTOR = 1.25
_WRITE_1H_FACTOR = 2


class Period(Record, frozen=True, kw_only=True):
    """A period has the prices from one time on, at the usual speed and in fast mode."""

    since: float
    usual: Tiers
    fast: Tiers


Schedule = tuple[Period, ...]  # The latest period comes first. An unknown model has none.


class Extract(msgspec.Struct, frozen=True, kw_only=True):
    """The extract holds what one release of genai-prices says of Claude's models. `make prices` writes it."""

    release: str
    day: str
    schedules: dict[str, Schedule]


def package_file() -> str:
    """Return a file of genai-prices that changes with the list, without importing the package."""
    spec = find_spec("genai_prices")
    if spec is None:
        return ""
    return spec.origin or ""


def list_day() -> str:
    """Return when the extract was made, or else when the list was installed. The list has no date of its own."""
    if _extract():
        return _read_extract().day
    return date.fromtimestamp(os.path.getmtime(package_file())).isoformat()


def extracted(name: str) -> Schedule | None:
    """Return a model's prices from the extract, or None if genai-prices has to be asked."""
    if is_on_bedrock(name):
        return None
    return _extract().get(canonical(name) or "")


def claude_schedules() -> dict[str, Schedule]:
    """Return the prices of all Claude's models, by canonical id."""
    return _extract() or resolve_claude()


@cache
def _extract() -> dict[str, Schedule]:
    """Return the extract's prices, or none unless the release that it was made from is the one installed."""
    extract = _read_extract()
    packages = os.path.dirname(os.path.dirname(package_file()))
    return extract.schedules if os.path.isdir(f"{packages}/genai_prices-{extract.release}.dist-info") else {}


def _read_extract() -> Extract:
    with open(EXTRACT, "rb") as file:
        return msgspec.json.decode(file.read(), type=Extract)


def resolve_claude() -> dict[str, Schedule]:
    """Ask genai-prices for the prices of all Claude's models."""
    from genai_prices.data_snapshot import get_snapshot

    schedules = {}
    for provider in get_snapshot().providers:
        if provider.id != "anthropic":
            continue
        for model in provider.models:
            if name := canonical(model.id):
                schedules[name] = resolve(name)
    return schedules


def resolve(name: str, endpoint: str = "") -> Schedule:
    """Ask genai-prices for one model's prices."""
    model = _listed_model(name, endpoint)
    if model is None:
        return ()
    return tuple(_period(model, day) for day in sorted(_days_of_change(model), reverse=True))


def _days_of_change(model: ModelInfo) -> set[date]:
    dated_prices = model.prices if isinstance(model.prices, list) else []
    days = {date(1970, 1, 1)}
    for price in (*dated_prices, *(model.price_variants or ())):
        if day := getattr(price.constraint, "start_date", None):
            days.add(day)
    return days


def _period(model: ModelInfo, day: date) -> Period:
    start = datetime(day.year, day.month, day.day, tzinfo=UTC)
    usual = model.get_prices(start)
    fast = model.get_prices(start, {"speed": "fast"})
    # Fast mode costs more, so where the list gives the same price it does not know.
    fast_tiers = () if fast == usual else _tiers(fast)
    return Period(since=start.timestamp(), usual=_tiers(usual), fast=fast_tiers)


def _where_to_look(name: str, endpoint: str) -> list[tuple[str, str]]:
    """Return pairs of a name and a provider to try. With no provider, the list goes by the model's maker."""
    from genai_prices.data_snapshot import get_snapshot

    if is_on_bedrock(name):
        return [(name, "aws")]
    if is_claude(name):
        return [(canonical(name) or name, "anthropic"), (name, "")]
    for provider in get_snapshot().providers:
        if provider.id != "anthropic" and re.match(provider.api_pattern, endpoint):
            return [(name, provider.id)]
    if runs_locally(name, endpoint):
        return []
    return [(name, "anthropic"), (name, "")]


def _listed_model(name: str, endpoint: str) -> ModelInfo | None:
    from genai_prices.data_snapshot import get_snapshot

    for reference, provider in _where_to_look(bare_name(name), endpoint):
        try:
            model = get_snapshot().find_provider_model(reference, None, provider or None, None)[1]
        except LookupError:
            continue
        return model if _same_release(reference, model.id) else None
    return None


def _same_release(name: str, listed: str) -> bool:
    """The price list matches by prefix, which would give a future claude-opus-5-9 the price of claude-opus-5."""
    wanted = _release_numbers(name)
    found = _release_numbers(listed)
    return not wanted or not found or wanted == found


def _release_numbers(name: str) -> list[str]:
    match = re.search(r"claude-[a-z]+((?:[-.]\d{1,2}(?!\d))+)", name)
    if match is None:
        return []
    return [number for number in re.findall(r"\d+", match[1]) if number != "0"]


def _tiers(listed: Any) -> Tiers:
    """Convert the list's prices, in which each kind of token can have tiers of its own."""
    if listed.input_mtok is None or listed.output_mtok is None:
        return ()
    starts = {ANY_SIZE}
    for kind in ("input", "output", "cache_read", "cache_write", "cache_write_1h"):
        price = getattr(listed, f"{kind}_mtok")
        starts.update(tier.start for tier in getattr(price, "tiers", ()))
    return tuple((start, _rates_above(start, listed)) for start in sorted(starts, reverse=True))


def _rates_above(start: int, listed: Any) -> Rates:
    input_rate = _rate_above(start, listed.input_mtok)
    rates = Rates(
        input=input_rate,
        output=_rate_above(start, listed.output_mtok),
        cache_read=_rate_above(start, listed.cache_read_mtok, default=input_rate),
        cache_write_5m=_rate_above(start, listed.cache_write_mtok, default=input_rate * _WRITE_5M_FACTOR),
        cache_write_1h=_rate_above(start, listed.cache_write_1h_mtok, default=input_rate * _WRITE_1H_FACTOR),
    )
    if listed.web_searches_kcount:
        return msgspec.structs.replace(rates, searches=float(listed.web_searches_kcount))
    return rates


def _rate_above(start: int, price: Any, default: float = 0.0) -> float:
    """In the list, a price is missing, or a number, or a base with tiers."""
    if price is None:
        return default
    reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= start]
    if reached:
        return float(reached[-1])
    return float(getattr(price, "base", price))
