"""This module holds the guard's limits, and their form on a command line.

The hook imports it on every call, so it uses no `Record`, which would load msgspec. Nor does it postpone its
annotations, since `typing` would compile those of a named tuple at every start.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

# Other programs are called `agenttop` too. One that exits with 2 on our arguments would block every prompt.
SHARED_PROGRAM = "agenttop-guard"
_COMMAND = r"""(?:^|[\s/\\"'])agenttop(?:(?:\.exe)?["']? +guard|-guard(?:\.exe)?["']?)(?!\S)([^;&|<>]*)"""
_COUNTS = ("--max-depth", "--max-agents")
_DOLLARS = ("--max-cost", "--max-branch-cost")
_PERCENTS = ("--pause-at",)
_FOLDERS = ("--config-dir", "--project")
_MAX_COUNT_DIGITS = 9


class Guard(NamedTuple):
    """A guard is the options that the hook runs with. A limit of None is no limit."""

    allowlists: bool = False  # An agent may spawn only the types that its `Agent(...)` names.
    max_depth: int | None = None
    max_agents: int | None = None  # The most subagents in one session.
    max_cost: float | None = None  # The most dollars for the session.
    max_branch_cost: float | None = None  # The most dollars for one child of the main conversation, with all below it.
    pause_at: float | None = None  # Subagents wait while this percentage of the five-hour limit is used.
    config_dir: str | None = None
    project: str | None = None

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> Self:
        """Read the options, or raise ValueError.

        A usual parser would exit with 2, which to Claude Code is a refusal.
        """
        given: dict[str, Any] = {}
        words = iter(arguments)
        for word in words:
            option, equals, value = word.partition("=")
            if word == "--allowlists":
                given["allowlists"] = True
            elif option in (*_COUNTS, *_DOLLARS, *_PERCENTS, *_FOLDERS):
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
        """These are the limits as arguments for a command line."""
        words = ["--allowlists"] if self.allowlists else []
        for option in (*_COUNTS, *_DOLLARS, *_PERCENTS):
            value = getattr(self, _field(option))
            if value is not None:
                words += [option, f"{value:f}".rstrip("0").rstrip(".")]
        return words


def _field(option: str) -> str:
    return option.removeprefix("--").replace("-", "_")


def _value(option: str, text: str) -> str | int | float:
    if option in _FOLDERS:
        return text
    if option in _PERCENTS:
        return percentage(text)
    if option in _DOLLARS:
        amount = text.removeprefix("$")
        if _is_digits(amount.replace(".", "", 1)):
            return float(amount)
    elif _is_digits(text) and len(text) <= _MAX_COUNT_DIGITS:
        return int(text)
    raise ValueError(f"{option} needs a number, not {text!r}")


def percentage(text: str) -> float:
    """Read the value of `--pause-at`, or raise ValueError. Below 1 it is more likely a share, such as 0.9."""
    number = text.strip().removesuffix("%").strip()
    if _is_digits(number.replace(".", "", 1)) and 1 <= float(number) <= 100:
        return float(number)
    raise ValueError(f"--pause-at needs a percentage from 1 to 100, not {text!r}")


def _is_digits(text: str) -> bool:
    return text.isascii() and text.isdigit()


def guard_arguments(command: str) -> str | None:
    """Return what follows `agenttop guard` in a hook's command, or None if it runs something else."""
    match = re.search(_COMMAND, command)
    return match[1] if match else None
