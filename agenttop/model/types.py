"""These records hold the agent types, and the settings that bear on them."""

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

# Scopes are in order of precedence. A "session" type is on no disk that we can see, but a session listed or ran it.
Scope = Literal["managed", "project", "user", "plugin", "built-in", "session"]

DEFAULT_TYPE = "general-purpose"
DEPTH_VARIABLE = "CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH"
ALIAS_VARIABLES = {alias: f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL" for alias in ("haiku", "sonnet", "opus", "fable")}
MODEL_VARIABLE = "CLAUDE_CODE_SUBAGENT_MODEL"
FORCE_VARIABLE = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE"
LIFETIME_SETTINGS = {True: "promptCacheTtl", False: "subagentPromptCacheTtl"}  # By whether it is for the main one.
LIFETIME_VARIABLES = {True: "CLAUDE_CODE_PROMPT_CACHE_TTL", False: "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL"}
SHORT_CACHE_VARIABLE = "FORCE_PROMPT_CACHING_5M"
WINDOW_VARIABLE = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
KNOWN_KEYS = (
    *("name", "description", "tools", "disallowedTools", "model", "permissionMode", "maxTurns", "skills"),
    *("mcpServers", "hooks", "memory", "background", "effort", "isolation", "color", "initialPrompt"),
    *("omitClaudeMd", "autoCompactWindow", "experimental"),
)


@lru_cache(maxsize=4096)
def loose_name(name: str) -> str:
    """Return a type's name as Claude Code matches it, ignoring case and separators."""
    return re.sub(r"[\s_-]", "", name).lower()


def tool_of(entry: str) -> str:
    """Return the tool that an entry such as `Bash(git *)` is about. Task is Agent's earlier name."""
    name = entry.partition("(")[0] or entry
    return "Agent" if name == "Task" else name


class AgentType(Record, frozen=True, kw_only=True):
    """An agent type is what one definition says, or what we know of a type that is built in."""

    name: str
    description: str
    scope: Scope  # Where it is defined.
    path: str | None = None  # The definition's file.
    model: str | None = None  # The model or alias, as written.
    # The entries of `tools` that are not denied. It is None where it inherits every tool.
    tools: tuple[str, ...] | None = None
    disallowed: tuple[str, ...] = ()  # These are whole tools, since a denied pattern takes all of its tool.
    can_spawn: bool = True
    declared: tuple[str, ...] | None = None  # The names in its Agent(...), or None for any.
    body: str = ""  # Its system prompt.
    lines: Mapping[str, int] = {}  # Where each key of the front matter stands.
    source: str = ""  # The agents folder that it was found under.
    cancels_spawning: str | None = None  # The entry of `disallowedTools` that takes away more than was meant.
    omits_claude_md: bool = False
    cut_at: int | None = None  # The line on which three dashes ended the front matter early.
    compact_window: int | None = None  # Its `autoCompactWindow`, in tokens.
    listed_tools: tuple[str, ...] | None = None  # Its tools in Claude Code's list of types, which overlooks patterns.
    lost_to_patterns: tuple[str, ...] = ()  # Tools of which it was meant to lose only some calls.
    options: Mapping[str, str] = {}  # Its effort, maxTurns and experimental.cacheTtl, as written.

    def allows(self, child: str) -> bool:
        """Say whether its `Agent(...)` lets it spawn a type."""
        return self.declared is None or loose_name(child) in map(loose_name, self.declared)


class Skipped(Record, frozen=True, kw_only=True):
    """This is a file that Claude Code passes over in silence."""

    path: str
    reason: str
    fix: str
    line: int = 1
    meant_as_agent: bool = True  # It is false for notes that are kept among the definitions.


class Setting(Record, frozen=True):
    """A setting is a value with the path of the file that gives it."""

    value: str
    path: str


USUAL_HOOK_SECONDS = 600.0  # Claude Code waits this long for a hook that names no timeout.


class Hook(Record, frozen=True, kw_only=True):
    """A hook is one entry in a settings file that runs our guard."""

    guard: Guard
    path: str  # The settings file.
    sees_every_call: bool  # Otherwise it can refuse a spawn, but stop no agent.
    lost_program: str | None = None  # The path that it runs, if nothing is there.
    needs_path: bool = False  # It names agenttop with no folder.
    timeout: float = USUAL_HOOK_SECONDS
    command: str = ""
    args: tuple[str, ...] | None = None  # It is None if a shell runs the command.

    @property
    def stops(self) -> bool:
        """This is true if it can stop an agent at work."""
        return self.sees_every_call and not self.lost_program


def is_on(value: object) -> bool:
    """Say whether Claude Code takes a variable's value for a switch that is on."""
    return str(value).strip().lower() in ("1", "true", "yes", "on")


class GuardFile(Record, frozen=True, kw_only=True):
    """This is a settings file that names the guard, whether or not Claude Code can use it."""

    path: str
    changed_at: float
    reaches_below: bool  # Sessions that start in a subfolder read it too.


class Settings(Record, frozen=True, kw_only=True):
    """These are the settings in force in one project, merged from all its settings files."""

    env: Mapping[str, Setting] = {}  # Only the variables named in this module, since others may hold secrets.
    denied: Mapping[str, str] = {}  # It maps a loose type name, or "*" for all, to the file that denies it.
    available_models: tuple[str, ...] | None = None  # It is None where any model may be used.
    main_agent: Setting | None = None  # The type that runs as the main conversation.
    plugins: Mapping[str, bool] = {}  # Whether each plugin is enabled.
    unreadable: tuple[Skipped, ...] = ()  # The settings files that cannot be read.
    hooks: tuple[Hook, ...] = ()  # The guards in force.
    guard_files: tuple[GuardFile, ...] = ()
    status_lines: tuple[Setting, ...] = ()  # The command of each status line. The last is in force.
    compact_window: int | None = None  # The user's `autoCompactWindow`, in tokens.
    compact_window_file: str = ""  # The last file that has that key.
    environment: Environment = Environment()
    hooks_off: Setting | None = None  # The key that turns the user's hooks off.
    lifetimes: Mapping[str, Setting] = {}  # The cache lifetimes, by their keys in `LIFETIME_SETTINGS`.
    local_file: str = ""  # Where a setting for this user and project goes.
    user_file: str = ""  # Where a setting for all of this user's projects goes.
    managed_files: tuple[str, ...] = ()  # The files of an administrator's settings that were read.

    @property
    def guards(self) -> tuple[Guard, ...]:
        return tuple({hook.guard: None for hook in self.hooks})

    @property
    def forces_model(self) -> bool:
        """If this is true, neither a call nor a definition chooses a subagent's model."""
        return self._is_on(FORCE_VARIABLE)

    def lifetime_rule(self, is_main: bool) -> tuple[str, Setting] | None:
        """Return the variable or key that decides a cache's lifetime whatever a definition says, with its setting."""
        if self._is_on(SHORT_CACHE_VARIABLE):
            return SHORT_CACHE_VARIABLE, self.env[SHORT_CACHE_VARIABLE]
        for name in (LIFETIME_VARIABLES[is_main], LIFETIME_SETTINGS[is_main]):
            setting = self.env.get(name) or self.lifetimes.get(name)
            if setting and setting.value in ("5m", "1h"):
                return name, setting
        return None

    @property
    def window_fixed_in(self) -> str | None:
        """This is the file whose variable or managed key decides the window, whatever the user's own key says."""
        if variable := self.env.get(WINDOW_VARIABLE):
            return variable.path
        return self.compact_window_file if self.compact_window_file in self.managed_files else None

    def _is_on(self, variable: str) -> bool:
        return variable in self.env and is_on(self.env[variable].value)

    def denying_file(self, name: str) -> str | None:
        """Return the settings file that forbids spawning this type, if one does."""
        return self.denied.get(loose_name(name)) or self.denied.get("*")


class DepthLimit(Record, frozen=True):
    """This says how deep Claude Code lets agents nest."""

    depth: int | None  # None where nothing bounds it.
    source: str  # Where the limit comes from, in words for the user.


class Catalog(Struct, frozen=True, kw_only=True, dict=True):
    """A catalog holds the types in force in one project, and the files that lost out."""

    types: tuple[AgentType, ...] = ()
    shadowed: tuple[AgentType, ...] = ()  # These lost to a definition of the same name.
    skipped: tuple[Skipped, ...] = ()
    settings: Settings = field(default_factory=Settings)
    has_claude_md: bool = False

    @cached_property
    def _by_name(self) -> dict[str, AgentType]:
        by_loose_name = {loose_name(agent_type.name): agent_type for agent_type in reversed(self.types)}
        by_exact_name = {agent_type.name: agent_type for agent_type in self.types}
        return by_loose_name | by_exact_name

    def find(self, name: str) -> AgentType | None:
        """Return the type with exactly this name, or else the first that matches it loosely."""
        return self._by_name.get(name) or self._by_name.get(loose_name(name))

    @cached_property
    def children(self) -> dict[str, tuple[str, ...]]:
        """This maps each type's name to those of its declared children that exist."""
        children = {}
        for parent in self.types:
            existing = filter(None, map(self.find, parent.declared or ()))
            children[parent.name] = tuple(dict.fromkeys(child.name for child in existing))
        return children

    @cached_property
    def reach(self) -> Reachability:
        return Reachability(self.children)
