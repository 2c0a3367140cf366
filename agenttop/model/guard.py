"""The guard's limits, and their form on a command line."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msgspec.structs import replace

from agenttop.model.record import Record

_COMMAND = re.compile(r"""(?:^|[\s/\\"'])agenttop(?:\.exe)?["']? +guard(?!\S)([^;&|<>]*)""")


class Guard(Record, frozen=True, kw_only=True):
    allowlists: bool = False
    max_depth: int | None = None
    max_agents: int | None = None
    max_cost: float | None = None
    config_dir: str | None = None
    project: str | None = None

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> Guard:
        """Raises ValueError. A usual parser would exit with 2, which to Claude Code is a refusal."""
        guard = cls()
        words = iter(arguments)
        for word in words:
            option, equals, value = word.partition("=")
            if word == "--allowlists":
                guard = replace(guard, allowlists=True)
            elif option in ("--config-dir", "--project"):
                folder = value if equals else next(words, "")
                guard = replace(guard, project=folder) if option == "--project" else replace(guard, config_dir=folder)
            elif option in ("--max-depth", "--max-agents", "--max-cost"):
                value = value if equals else next(words, "")
                guard = guard._with_limit(option, value)
            else:
                raise ValueError(f"no such option: {word}")
        return guard

    def _with_limit(self, option: str, value: str) -> Guard:
        if not re.fullmatch(r"\$?(\d+\.?\d*|\.\d+)" if option == "--max-cost" else r"\d{1,9}", value):
            raise ValueError(f"{option} needs a number, not {value!r}")
        if option == "--max-cost":
            return replace(self, max_cost=float(value.lstrip("$")))
        return replace(self, max_depth=int(value)) if option == "--max-depth" else replace(self, max_agents=int(value))

    @property
    def limits(self) -> list[str]:
        """As arguments."""
        cost = None if self.max_cost is None else f"{self.max_cost:f}".rstrip("0").rstrip(".")
        numbers = {"--max-depth": self.max_depth, "--max-agents": self.max_agents, "--max-cost": cost}
        given = [word for option, value in numbers.items() if value is not None for word in (option, str(value))]
        return ["--allowlists"] * self.allowlists + given


def guard_arguments(command: str) -> str | None:
    """What follows `agenttop guard` in a hook's command, or None if it runs something else."""
    return match[1] if (match := _COMMAND.search(command)) else None
