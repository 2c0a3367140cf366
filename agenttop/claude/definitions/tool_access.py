"""This module works out what a definition's `tools` and `disallowedTools` leave an agent.

An entry is a tool's name, perhaps with a pattern, as in `Bash(git *)` or `Agent(reviewer, tester)`. Claude Code ignores
the pattern of a denied entry, and takes the whole tool away.
"""

from __future__ import annotations

import re

from agenttop.claude.tools import AGENT_TOOL, MEMORY_TOOLS, SPAWN_ENTRY_PATTERN
from agenttop.claude.values import Json, as_str, as_strings
from agenttop.model.record import Record
from agenttop.model.types import tool_of

_ENTRY = re.compile(r"(?:[^\s,(]|\([^)]*\)?)+")  # Commas and spaces part the entries, except inside brackets.
_SPAWN_ENTRY = re.compile(SPAWN_ENTRY_PATTERN, re.S)


class ToolAccess(Record, frozen=True, kw_only=True):
    """These are the fields of `AgentType` that follow from the two keys. They are explained there."""

    tools: tuple[str, ...] | None = None
    listed_tools: tuple[str, ...] | None = None
    declared: tuple[str, ...] | None = None
    disallowed: tuple[str, ...]
    lost_to_patterns: tuple[str, ...]
    can_spawn: bool
    cancels_spawning: str | None


def tool_access(front_matter: Json) -> ToolAccess:
    allowed = _entries(front_matter.get("tools"))
    denied = _entries(front_matter.get("disallowedTools")) or []
    if allowed is None:
        return _every_tool_but(denied)
    if front_matter.get("memory"):
        allowed += [tool for tool in MEMORY_TOOLS if tool not in allowed]
    return _only(allowed, denied)


def _every_tool_but(denied: list[str]) -> ToolAccess:
    removed = _tools_of(denied)
    spawn_denials = _spawn_entries(denied)
    # A bare `Agent` says what it means, but `Agent(x)` was meant to deny only that type.
    denies_too_much = bool(spawn_denials) and all("(" in entry for entry in spawn_denials)
    return ToolAccess(
        disallowed=removed,
        lost_to_patterns=_denied_only_by_pattern(denied),
        can_spawn=not spawn_denials,
        cancels_spawning=spawn_denials[0] if denies_too_much else None,
    )


def _only(allowed: list[str], denied: list[str]) -> ToolAccess:
    removed = _tools_of(denied)
    spawn_denials = _spawn_entries(denied)
    remaining = [entry for entry in allowed if tool_of(entry) not in removed]
    listed = [entry for entry in allowed if entry not in denied]
    if spawn_denials:
        listed = [entry for entry in listed if tool_of(entry) != AGENT_TOOL]
    wanted = _tools_of(allowed)
    return ToolAccess(
        tools=tuple(remaining),
        listed_tools=tuple(listed),
        declared=_declared_children(remaining),
        disallowed=removed,
        lost_to_patterns=tuple(tool for tool in _denied_only_by_pattern(denied) if tool in wanted),
        can_spawn=bool(_spawn_entries(remaining)),
        cancels_spawning=spawn_denials[0] if spawn_denials and _spawn_entries(allowed) else None,
    )


def _entries(value: object) -> list[str] | None:
    """Split a text, or a list of texts, into entries. None stands for every tool."""
    if value is None or value == "":
        return None
    texts = as_strings(value) or [as_str(value)]
    entries = [entry for text in texts for entry in _ENTRY.findall(text)]
    return None if "*" in entries else entries


def _tools_of(entries: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(tool_of, entries)))


def _spawn_entries(entries: list[str]) -> list[str]:
    return [entry for entry in entries if _SPAWN_ENTRY.fullmatch(entry)]


def _denied_only_by_pattern(denied: list[str]) -> tuple[str, ...]:
    """Agent is left out, since `cancels_spawning` reports its loss."""
    return tuple(tool for tool in _tools_of(denied) if tool not in denied and tool != AGENT_TOOL)


def _declared_children(entries: list[str]) -> tuple[str, ...] | None:
    """Return the types that the `Agent(...)` entries name, or None if they do not restrict them."""
    names: list[str] = []
    for match in filter(None, map(_SPAWN_ENTRY.fullmatch, entries)):
        if not match[1]:  # A bare `Agent` allows any type.
            return None
        names += [name.strip() for name in match[1].split(",") if name.strip()]
    return tuple(dict.fromkeys(names)) or None
