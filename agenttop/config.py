"""The user's own settings for agenttop: `config.toml`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agenttop.claude.values import cause_of, read_small
from agenttop.model.finding import RULES
from agenttop.model.record import Record
from agenttop.model.usage import Rates

FILE_NAME = "config.toml"
_PRICE_FORM = 'a price is a table [prices."MODEL"], with input and output in dollars per million tokens'


class ConfigError(Exception):
    """The message names the file and the cause."""


class Config(Record, frozen=True, kw_only=True):
    ignore: frozenset[str] = frozenset()
    bell: bool = True
    budget: float | None = None  # Dollars a session.
    prices: Mapping[str, Rates] = {}


def load_config(folder: Path) -> Config:
    path = folder / FILE_NAME
    try:
        text = read_small(path, 1 << 20)
        import tomllib  # Most users have no such file.

        return _checked(tomllib.loads(text))
    except (FileNotFoundError, NotADirectoryError):
        return Config()
    except (OSError, ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: {cause_of(error)}") from None


def _checked(content: Mapping[str, Any]) -> Config:
    _only(content, Config.__struct_fields__, "")
    ignore = content.get("ignore", [])
    if not isinstance(ignore, list) or not all(isinstance(rule, str) for rule in ignore):
        raise ValueError('ignore must be a list of rule names, such as ["cycle"]')
    if unknown := set(ignore) - RULES.keys():
        raise ValueError(f"ignore names no such rule: {', '.join(sorted(unknown))}")
    if not isinstance(bell := content.get("bell", True), bool):
        raise ValueError("bell must be true or false, without quotes")
    if not isinstance(prices := content.get("prices", {}), dict):
        raise ValueError(_PRICE_FORM)
    budget = _dollars(content.get("budget", 0), "budget") or None
    rates = {model: _rates(model, table) for model, table in prices.items()}
    return Config(ignore=frozenset(ignore), bell=bell, budget=budget, prices=rates)


def _rates(model: str, table: object) -> Rates:
    if not isinstance(table, dict) or not {"input", "output"} <= table.keys():
        raise ValueError(f"{model}: {_PRICE_FORM}")
    _only(table, Rates.__struct_fields__, f"prices.{model}.")
    given = {name: _dollars(value, f"prices.{model}.{name}") for name, value in table.items()}
    usual = {"cache_read": 0.1, "cache_write_5m": 1.25, "cache_write_1h": 2}
    return Rates(**{name: given["input"] * times for name, times in usual.items()} | given)


def _dollars(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1e9:
        raise ValueError(f"{name} must be a number of dollars, such as 2.5, without quotes")
    return float(value)


def _only(table: Mapping[str, Any], keys: tuple[str, ...], where: str) -> None:
    if unknown := [key for key in table if key not in keys]:
        raise ValueError(f"unknown key {where}{unknown[0]}: the keys are {', '.join(keys)}")
