"""The user's own settings for agenttop: `config.toml`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from agenttop.claude.values import cause_of, read_small
from agenttop.model.finding import RULES

FILE_NAME = "config.toml"


class ConfigError(Exception):
    """The message names the file and the cause."""


class Config(NamedTuple):
    ignore: frozenset[str] = frozenset()
    bell: bool = True
    budget: float | None = None  # Dollars a session.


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
    _only(content, Config._fields, "")
    ignore = content.get("ignore", [])
    if not isinstance(ignore, list) or not all(isinstance(rule, str) for rule in ignore):
        raise ValueError('ignore must be a list of rule names, such as ["cycle"]')
    if unknown := set(ignore) - RULES.keys():
        raise ValueError(f"ignore names no such rule: {', '.join(sorted(unknown))}")
    if not isinstance(bell := content.get("bell", True), bool):
        raise ValueError("bell must be true or false, without quotes")
    return Config(
        frozenset(ignore), bell, _dollars(content["budget"], "budget") or None if "budget" in content else None
    )


def _dollars(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1e9:
        raise ValueError(f"{name} must be a number of dollars, such as 2.5, without quotes")
    return float(value)


def _only(table: Mapping[str, Any], keys: tuple[str, ...], where: str) -> None:
    if unknown := [key for key in table if key not in keys]:
        raise ValueError(f"unknown key {where}{unknown[0]}: the keys are {', '.join(keys)}")
