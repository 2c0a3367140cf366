"""A change is an edit to a definition or a setting, as `--what-if` takes it and as advice proposes it.

A new kind of change needs a `Key` here, a case in `ChangeScope.variants` that sets a field of `Variant`, and its
effect on the bill in `replay.py`. To be advised, it also needs a search in `advice.py` and words in `advice_rows.py`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Set
from typing import Literal, get_args

from agenttop.claude.context_window import LONG_WINDOW
from agenttop.model.agent import MAIN, Agent
from agenttop.model.record import Record
from agenttop.model.types import LIFETIME_SETTINGS, AgentType, Catalog, Settings, loose_name, tool_of

Key = Literal["model", "cacheTtl", "tools", "omitClaudeMd", "autoCompactWindow", "delegate", "inline"]
EVERY_SUBAGENT = "*"
FORMS = (
    "TYPE.model=sonnet, TYPE.cacheTtl=1h, TYPE.autoCompactWindow=200000, "
    "TYPE.delegate=Explore, TYPE.inline=true, TYPE.tools=Agent,Read or TYPE.omitClaudeMd=true"
)
SMALLEST_WINDOW = 100_000  # No smaller one has been checked against a real run.

_KEYS_IN_LOWER_CASE: dict[str, Key] = {key.lower(): key for key in get_args(Key)}
_ALLOWED_VALUES = {"cacheTtl": ("5m", "1h"), "omitClaudeMd": ("true",), "inline": ("true",)}
_WINDOW = re.compile(r"([0-9]{1,9})([km]?)")
_WINDOW_UNITS = {"": 1, "k": 1_000, "m": 1_000_000}


class CannotForecast(Exception):
    """A change has no forecast, and the message says why."""


class Change(Record, frozen=True, kw_only=True):
    """A change sets one key for an agent type, for the main conversation, or for every subagent."""

    type: str
    key: Key
    value: str

    def __str__(self) -> str:
        return f"{self.type}.{self.key}={self.value}"

    @classmethod
    def parse(cls, text: str) -> Change:
        """Read `TYPE.key=value`, or raise ValueError."""
        target, _, value = text.partition("=")
        type_name, _, key_name = target.strip().replace(".experimental.", ".").rpartition(".")
        key = _KEYS_IN_LOWER_CASE.get(key_name.lower())
        value = value.strip()
        if not type_name or not key or not value:
            raise ValueError(f"{text!r} is none of {FORMS}")
        if key in _ALLOWED_VALUES:
            value = value.lower()
            if value not in _ALLOWED_VALUES[key]:
                raise ValueError(f"{key} must be {' or '.join(_ALLOWED_VALUES[key])}")
        if key == "autoCompactWindow":
            value = str(_window_in(value))
        change = cls(type=type_name, key=key, value=value)
        if key == "tools" and (value == "*" or not change.tools):
            raise ValueError("name the tools: a transcript does not tell what * would hold")
        if key == "inline" and type_name == MAIN:
            raise ValueError("the main conversation has no parent to do its work: name a subagent's type")
        return change

    @property
    def is_to_a_definition(self) -> bool:
        """The main conversation and "every subagent" have no definition, but only settings."""
        return self.type not in (MAIN, EVERY_SUBAGENT)

    @property
    def moves_work(self) -> bool:
        """Such a change is no setting, but a sentence in a prompt or in CLAUDE.md."""
        return self.key in ("delegate", "inline")

    @property
    def setting(self) -> tuple[str, str | int]:
        """This is the key and value that make the change in a settings file, if it is not to a definition."""
        if self.key == "autoCompactWindow":
            return self.key, int(self.value)
        return LIFETIME_SETTINGS[self.type == MAIN], self.value

    @property
    def as_setting(self) -> str:
        key, value = self.setting
        return f'"{key}": {json.dumps(value)}'

    @property
    def is_inherit(self) -> bool:
        return self.value.lower() == "inherit"

    @property
    def tools(self) -> frozenset[str]:
        """The tools that the value lists. `Agent(a, b)` counts as `Agent`."""
        without_arguments = re.sub(r"\([^)]*\)", "", self.value)
        return frozenset(tool_of(name) for name in without_arguments.replace(",", " ").split())

    def names(self, agent: Agent) -> bool:
        """Say whether the agent is of the type that this change is for."""
        if self.type == EVERY_SUBAGENT:
            return agent.parent is not None
        if self.type == MAIN and agent.parent is None:
            return True
        return loose_name(self.type) == loose_name(agent.type or "")


def _window_in(text: str) -> int:
    """Read a number of tokens such as 200000, 200,000 or 200k, or raise ValueError."""
    match = _WINDOW.fullmatch(re.sub("[,_]", "", text.lower()))
    window = int(match[1]) * _WINDOW_UNITS[match[2]] if match else 0
    if not SMALLEST_WINDOW <= window <= LONG_WINDOW:
        raise ValueError(f"autoCompactWindow must be from {SMALLEST_WINDOW} to {LONG_WINDOW} tokens")
    return window


def editable_definition(name: str, catalog: Catalog) -> AgentType | None:
    """Return the type's definition, if it is a file that is the user's to change."""
    definition = catalog.find(name)
    if definition and definition.path and definition.scope in ("project", "user"):
        return definition
    return None


def file_for(change: Change, catalog: Catalog) -> str | None:
    """Return the file in which to make the change, or None if it is not the user's, or a variable comes first."""
    if change.moves_work:
        return None
    if change.is_to_a_definition:
        definition = editable_definition(change.type, catalog)
        return definition.path if definition else None
    settings = catalog.settings
    if change.key == "autoCompactWindow" and change.type == MAIN:
        return _file_for_window(settings)
    if change.key != "cacheTtl":
        return None
    rule = settings.lifetime_rule(is_main=change.type == MAIN)
    if rule:
        name, setting = rule
        if name in settings.env or setting.path in settings.managed_files:
            return None
        if setting.path != settings.user_file:
            return setting.path
    return settings.local_file or None


def _file_for_window(settings: Settings) -> str | None:
    if settings.window_fixed_in:
        return None
    if settings.compact_window_file not in ("", settings.user_file):
        return settings.compact_window_file
    return settings.local_file or None


def tool_entries(tools: Set[str], definition: AgentType | None) -> list[str]:
    """Return the tools as a definition would list them. An entry of its own, such as `Agent(a, b)`, stays as it is."""
    existing: list[str] = []
    if definition and definition.tools:
        existing = [entry for entry in definition.tools if tool_of(entry) in tools]
    added = tools - {tool_of(entry) for entry in existing}
    return [*existing, *sorted(added)]
