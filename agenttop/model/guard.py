"""The guard's limits, and their form on a command line. The hook imports this on every call, so it is no `Record`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

# Other programs are called `agenttop` too. One that exits with 2 on our arguments would block every prompt.
SHARED_PROGRAM = "agenttop-guard"
_COMMAND = r"""(?:^|[\s/\\"'])agenttop(?:(?:\.exe)?["']? +guard|-guard(?:\.exe)?["']?)(?!\S)([^;&|<>]*)"""
_COUNTS = ("--max-depth", "--max-agents")
_DOLLARS = ("--max-cost", "--max-branch-cost")


class Guard(NamedTuple):
    allowlists: bool = False
    max_depth: int | None = None
    max_agents: int | None = None
    max_cost: float | None = None
    max_branch_cost: float | None = None
    config_dir: str | None = None
    project: str | None = None

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> Guard:
        """Raises ValueError. A usual parser would exit with 2, which to Claude Code is a refusal."""
        given: dict[str, Any] = {}
        words = iter(arguments)
        for word in words:
            option, equals, value = word.partition("=")
            if word == "--allowlists":
                given["allowlists"] = True
            elif option in (*_COUNTS, *_DOLLARS, "--config-dir", "--project"):
                given[_field(option)] = _value(option, value if equals else next(words, ""))
            else:
                raise ValueError(f"no such option: {word}")
        return cls(**given)

    @property
    def caps_cost(self) -> bool:
        return self.max_cost is not None or self.max_branch_cost is not None

    @property
    def limits_spawns(self) -> bool:
        return self.allowlists or self.max_depth is not None or self.max_agents is not None

    @property
    def limits(self) -> list[str]:
        """As arguments."""
        words = ["--allowlists"] if self.allowlists else []
        for option in (*_COUNTS, *_DOLLARS):
            if (value := getattr(self, _field(option))) is not None:
                words += option, f"{value:f}".rstrip("0").rstrip(".")
        return words


def _field(option: str) -> str:
    return option[2:].replace("-", "_")


def _value(option: str, text: str) -> object:
    if option not in (*_COUNTS, *_DOLLARS):
        return text
    digits = text.removeprefix("$").replace(".", "", 1) if option in _DOLLARS else text
    if not (digits.isascii() and digits.isdigit()) or (option in _COUNTS and len(digits) > 9):
        raise ValueError(f"{option} needs a number, not {text!r}")
    return float(text.removeprefix("$")) if option in _DOLLARS else int(text)


def guard_arguments(command: str) -> str | None:
    """What follows `agenttop guard` in a hook's command, or None if it runs something else."""
    return match[1] if (match := re.search(_COMMAND, command)) else None
