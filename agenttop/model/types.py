"""Agent types, and the settings that bear on them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Literal

from msgspec import Struct, field

from agenttop.model.environment import Environment
from agenttop.model.guard import Guard
from agenttop.model.reachability import Reachability
from agenttop.model.record import Record

# "session": on no disk that we can see, but a session listed it or ran it.
Scope = Literal["managed", "project", "user", "plugin", "built-in", "session"]

DEFAULT_TYPE = "general-purpose"
DEPTH_VARIABLE = "CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH"
ALIAS_VARIABLES = {alias: f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL" for alias in ("haiku", "sonnet", "opus", "fable")}
MODEL_VARIABLE = "CLAUDE_CODE_SUBAGENT_MODEL"
FORCE_VARIABLE = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE"
LIFETIME_SETTINGS = {True: "promptCacheTtl", False: "subagentPromptCacheTtl"}  # By whether it is for the main one.
LIFETIME_VARIABLES = {True: "CLAUDE_CODE_PROMPT_CACHE_TTL", False: "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL"}
SHORT_CACHE_VARIABLE = "FORCE_PROMPT_CACHING_5M"
KNOWN_KEYS = (
    *("name", "description", "tools", "disallowedTools", "model", "permissionMode", "maxTurns", "skills"),
    *("mcpServers", "hooks", "memory", "background", "effort", "isolation", "color", "initialPrompt"),
    *("omitClaudeMd", "autoCompactWindow", "experimental"),
)


@lru_cache(maxsize=4096)
def loose(name: str) -> str:
    """Claude Code matches type names ignoring case and separators."""
    return re.sub(r"[\s_-]", "", name).lower()


def tool_of(entry: str) -> str:
    """The tool that an entry such as `Bash(git *)` is about. Task is Agent's earlier name."""
    name = entry.partition("(")[0] or entry
    return "Agent" if name == "Task" else name


class AgentType(Record, frozen=True, kw_only=True):
    name: str
    description: str
    scope: Scope
    path: str | None = None
    model: str | None = None
    tools: tuple[str, ...] | None = None  # None where it inherits every tool.
    disallowed: tuple[str, ...] = ()  # Whole tools, since a denied pattern takes all of its tool.
    can_spawn: bool = True
    declared: tuple[str, ...] | None = None  # The names in its Agent(...), or None for any.
    body: str = ""
    lines: Mapping[str, int] = {}  # Where each key of the front matter stands.
    source: str = ""  # The agents folder that it was found under.
    cancels_spawning: str | None = None  # The entry of `disallowedTools` that takes away more than was meant.
    omits_claude_md: bool = False
    cut_at: int | None = None  # The line on which three dashes ended the front matter early.
    compact_window: int | None = None
    listed_tools: tuple[str, ...] | None = None  # As Claude Code's list of types has them, which overlooks patterns.
    lost_to_patterns: tuple[str, ...] = ()  # Tools of which it was meant to lose only some calls.
    options: Mapping[str, str] = {}  # Its effort, maxTurns and experimental.cacheTtl, as written.

    def allows(self, child: str) -> bool:
        return self.declared is None or loose(child) in map(loose, self.declared)


class Skipped(Record, frozen=True, kw_only=True):
    """A file that Claude Code passes over in silence."""

    path: str
    reason: str
    fix: str
    line: int = 1
    meant_as_agent: bool = True


class Setting(Record, frozen=True):
    value: str
    path: str


class Hook(Record, frozen=True, kw_only=True):
    guard: Guard
    path: str
    sees_every_call: bool  # Else it can refuse a spawn, but stop no agent.
    lost_program: str | None = None  # The path that it runs, if nothing is there.
    needs_path: bool = False  # It names agenttop with no folder.
    command: str = ""
    args: tuple[str, ...] | None = None  # None if a shell runs the command.

    @property
    def stops(self) -> bool:
        return self.sees_every_call and not self.lost_program


def is_on(value: object) -> bool:
    """Claude Code takes any of these for a variable that is a switch."""
    return str(value).strip().lower() in ("1", "true", "yes", "on")


class GuardFile(Record, frozen=True, kw_only=True):
    """A settings file that names the guard, whether or not Claude Code can use it."""

    path: str
    changed_at: float
    reaches_below: bool  # Sessions that start in a subfolder read it too.


class Settings(Record, frozen=True, kw_only=True):
    env: Mapping[str, Setting] = {}
    denied: Mapping[str, str] = {}  # A loose type name, or "*" for all, to the file that denies it.
    available_models: tuple[str, ...] | None = None
    main_agent: Setting | None = None
    plugins: Mapping[str, bool] = {}
    unreadable: tuple[Skipped, ...] = ()
    hooks: tuple[Hook, ...] = ()  # The guards in force.
    guard_files: tuple[GuardFile, ...] = ()
    status_lines: tuple[Setting, ...] = ()  # Each one's command. The last is in force.
    compact_window: int | None = None
    environment: Environment = Environment()
    hooks_off: Setting | None = None  # The key that turns the user's hooks off.
    lifetimes: Mapping[str, Setting] = {}  # By key.
    local_file: str = ""  # Where a setting for this user and project goes.
    user_file: str = ""
    managed_files: tuple[str, ...] = ()

    @property
    def guards(self) -> tuple[Guard, ...]:
        return tuple({hook.guard: None for hook in self.hooks})

    @property
    def forces_model(self) -> bool:
        """Then neither a call nor a definition chooses a subagent's model."""
        return self._is_on(FORCE_VARIABLE)

    def lifetime_rule(self, is_main: bool) -> tuple[str, Setting] | None:
        """The variable or key that decides a cache's lifetime, whatever a definition says."""
        if self._is_on(SHORT_CACHE_VARIABLE):
            return SHORT_CACHE_VARIABLE, self.env[SHORT_CACHE_VARIABLE]
        given = (
            (name, self.env.get(name) or self.lifetimes.get(name))
            for name in (LIFETIME_VARIABLES[is_main], LIFETIME_SETTINGS[is_main])
        )
        return next(((name, each) for name, each in given if each and each.value in ("5m", "1h")), None)

    def _is_on(self, variable: str) -> bool:
        return variable in self.env and is_on(self.env[variable].value)

    def denier(self, name: str) -> str | None:
        return self.denied.get(loose(name)) or self.denied.get("*")


class DepthLimit(Record, frozen=True):
    depth: int | None  # None where nothing bounds it.
    source: str


class Catalog(Struct, frozen=True, kw_only=True, dict=True):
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

    @cached_property
    def children(self) -> dict[str, tuple[str, ...]]:
        """The declared children that exist."""
        found = {each.name: map(self.find, each.declared or ()) for each in self.types}
        return {name: tuple({child.name: None for child in its if child}) for name, its in found.items()}

    @cached_property
    def reach(self) -> Reachability:
        return Reachability(self.children)
