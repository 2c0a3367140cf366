"""Agent types, and the settings that bear on them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

# "session": on no disk that we can see, but a session listed it or ran it.
Scope = Literal["managed", "project", "user", "plugin", "built-in", "session"]


def loose(name: str) -> str:
    """Claude Code matches type names ignoring case and separators."""
    return re.sub(r"[\s_-]", "", name).lower()


class AgentType(NamedTuple):
    name: str
    description: str
    scope: Scope
    path: str | None = None
    model: str | None = None
    tools: tuple[str, ...] | None = None  # None where it inherits every tool.
    disallowed: tuple[str, ...] = ()
    can_spawn: bool = True
    declared: tuple[str, ...] | None = None  # The names in its Agent(...), or None for any.
    body: str = ""
    lines: Mapping[str, int] = {}  # Where each key of the front matter stands.


class Skipped(NamedTuple):
    """A file that Claude Code passes over in silence."""

    path: str
    reason: str
    fix: str
    line: int = 1
    meant_as_agent: bool = True


class Setting(NamedTuple):
    value: str
    path: str


class Settings(NamedTuple):
    env: Mapping[str, Setting] = {}
    denied: Mapping[str, str] = {}  # A loose type name, or "*" for all, to the file that denies it.
    available_models: tuple[str, ...] | None = None
    main_agent: Setting | None = None
    plugins: Mapping[str, bool] = {}
    unreadable: tuple[Skipped, ...] = ()

    def denier(self, name: str) -> str | None:
        return self.denied.get(loose(name)) or self.denied.get("*")


class Limit(NamedTuple):
    depth: int | None  # None where nothing bounds it.
    source: str


@dataclass(frozen=True)
class Catalog:
    """The types in force in one project, and the files that lost out."""

    types: tuple[AgentType, ...] = ()
    shadowed: tuple[AgentType, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    settings: Settings = field(default_factory=Settings)
    has_claude_md: bool = False

    @cached_property
    def _by_name(self) -> dict[str, AgentType]:
        return {loose(each.name): each for each in reversed(self.types)} | {each.name: each for each in self.types}

    def find(self, name: str) -> AgentType | None:
        return self._by_name.get(name) or self._by_name.get(loose(name))
