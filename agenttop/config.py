"""Reads `config.toml`, which holds the user's own settings for agenttop."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from agenttop.claude.values import cause_of, read_small
from agenttop.model.finding import RULES
from agenttop.model.record import Record
from agenttop.model.usage import Rates

FILE_NAME = "config.toml"
_MOST_BYTES = 1 << 20
_Dollars = Annotated[float, msgspec.Meta(ge=0, lt=1e9)]
# A cache rate that the user leaves out is this many times the input rate.
_USUAL_CACHE_FACTORS = {"cache_read": 0.1, "cache_write_5m": 1.25, "cache_write_1h": 2}
_SHELL_SIGNS = frozenset("|&;<>$`")
_PRICE_FORM = 'a price is a table [prices."MODEL"], with input and output in dollars per million tokens'


class ConfigError(Exception):
    """The message names the file and the cause."""


class Config(Record, frozen=True, kw_only=True):
    """These are the settings, by their keys in the file."""

    ignore: frozenset[str] = frozenset()
    bell: bool = True
    notify: tuple[str, ...] = ()  # A command and its first arguments.
    history: bool = True
    budget: float | None = None  # Dollars a session.
    prices: Mapping[str, Rates] = {}


def load_config(folder: Path) -> Config:
    """Return the settings in this folder, or the defaults if it has no such file. This raises ConfigError."""
    path = folder / FILE_NAME
    try:
        text = read_small(path, _MOST_BYTES)
        import tomllib  # Most users have no such file.

        return _checked(tomllib.loads(text))
    except (FileNotFoundError, NotADirectoryError):
        return Config()
    except (OSError, ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: {cause_of(error)}") from None


def _checked(content: Mapping[str, Any]) -> Config:
    """Return the settings in a parsed file. This raises ValueError."""
    _refuse_unknown_keys(content, Config.__struct_fields__, prefix="")
    ignore = _convert(
        content.get("ignore", []), frozenset[str], 'ignore must be a list of rule names, such as ["cycle"]'
    )
    if unknown := ignore.difference(RULES):
        raise ValueError(f"ignore names no such rule: {', '.join(sorted(unknown))}")
    bell = _convert(content.get("bell", True), bool, "bell must be true or false, without quotes")
    notify = _command(content.get("notify", []))
    history = _convert(content.get("history", True), bool, "history must be true or false, without quotes")
    prices = _convert(content.get("prices", {}), dict[str, Any], _PRICE_FORM)
    budget = _dollars(content.get("budget", 0), "budget")
    rates = {model: _rates(model, table) for model, table in prices.items()}
    return Config(ignore=ignore, bell=bell, history=history, notify=notify, budget=budget or None, prices=rates)


def _command(value: object) -> tuple[str, ...]:
    """Return a command's words. One that is written as a single text is split as a shell would split it."""
    advice = 'notify must be a list of a program and its arguments, such as ["notify-send", "-u", "critical"]'
    command: tuple[str, ...] = _words(value) if isinstance(value, str) else _convert(value, tuple[str, ...], advice)
    if command and not command[0].strip():
        raise ValueError(advice)
    return command


def _words(command: str) -> tuple[str, ...]:
    import shlex  # Few users need it.

    if not _SHELL_SIGNS.isdisjoint(command):
        raise ValueError(
            "notify runs with no shell, and gets the title and the message as two more arguments. "
            'For a shell, write ["sh", "-c", "COMMAND", "sh"], where they are $1 and $2'
        )
    if "\\" in command:  # A Windows path would lose them.
        raise ValueError("notify must be a list of a program and its arguments if it has a backslash")
    try:
        return tuple(shlex.split(command.replace("\N{NO-BREAK SPACE}", " ")))  # Web pages have those.
    except ValueError:
        raise ValueError("notify has a quotation mark that is not closed") from None


def _rates(model: str, value: object) -> Rates:
    wrong_form = f"{model}: {_PRICE_FORM}"
    table = _convert(value, dict[str, Any], wrong_form)
    if "input" not in table or "output" not in table:
        raise ValueError(wrong_form)
    _refuse_unknown_keys(table, Rates.__struct_fields__, prefix=f"prices.{model}.")
    rates = {name: _dollars(rate, f"prices.{model}.{name}") for name, rate in table.items()}
    for name, factor in _USUAL_CACHE_FACTORS.items():
        rates.setdefault(name, rates["input"] * factor)
    return Rates(**rates)


def _dollars(value: object, key: str) -> float:
    return float(_convert(value, _Dollars, f"{key} must be a number of dollars, such as 2.5, without quotes"))


def _convert(value: object, expected_type: Any, advice: str) -> Any:
    """Return the value as that type. Values are converted singly, as msgspec's own message would name no model."""
    try:
        return msgspec.convert(value, expected_type)
    except msgspec.ValidationError:
        raise ValueError(advice) from None


def _refuse_unknown_keys(table: Mapping[str, Any], known: tuple[str, ...], prefix: str) -> None:
    for key in table:
        if key not in known:
            raise ValueError(f"unknown key {prefix}{key}: the keys are {', '.join(known)}")
