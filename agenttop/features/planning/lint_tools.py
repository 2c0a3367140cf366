"""These lint rules are about the names in `tools` and `disallowedTools`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from agenttop.claude.tools import KNOWN_TOOLS, MCP_PREFIX, SUCCESSORS
from agenttop.features.planning.lint_chains import at
from agenttop.model.finding import Finding
from agenttop.model.types import AgentType, loose_name, tool_of

_COULD_BE_A_TOOL = re.compile(r"[A-Z][A-Za-z0-9]*|mcp__.+")
_LONGEST_NAME = 100  # The search for slips grows with the square of the length.


def findings(definition: AgentType) -> Iterator[Finding]:
    names = list(dict.fromkeys(map(tool_of, definition.tools or ())))
    if names and not any(map(_may_be_tool, names)) and "mcpServers" not in definition.lines:
        message = f"None of {', '.join(names)} is a tool, so every spawn of this type is refused."
        meant = ", ".join(filter(None, (SUCCESSORS.get(name) or _meant(name) for name in names)))
        fix = f"Did you mean {meant}?" if meant else "Name a tool, such as Read, Bash or mcp__server__tool."
        yield at(definition, "tools", "no-tools", message, fix)
    else:
        yield from _misspelt(definition, "tools", names, "so this agent goes without it")
    yield from _misspelt(definition, "disallowedTools", list(definition.disallowed), "so this denies nothing")
    if definition.lost_to_patterns:
        lost = ", ".join(definition.lost_to_patterns)
        message = f"A pattern in disallowedTools takes away all of {lost}, not only the calls that match it."
        fix = "Move the pattern to permissions.deny in settings, or refuse those calls in a PreToolUse hook."
        yield at(definition, "disallowedTools", "deny-removes-tool", message, fix)


def _misspelt(definition: AgentType, key: str, names: list[str], effect: str) -> Iterator[Finding]:
    for name in names:
        if meant := _meant(name):
            yield at(definition, key, "unknown-tool", f"No tool is named {name}, {effect}.", f"Did you mean {meant}?")


def _may_be_tool(name: str) -> bool:
    """Our list ages, so a name of the usual form gets the benefit of the doubt."""
    return bool(_COULD_BE_A_TOOL.fullmatch(name)) and name not in SUCCESSORS and not _meant(name)


@lru_cache(maxsize=1024)
def _meant(name: str) -> str | None:
    """Return the tool that is one slip of the hand away. A new tool's name can be as near as two."""
    if name in KNOWN_TOOLS or name in SUCCESSORS or name.startswith(MCP_PREFIX) or len(name) > _LONGEST_NAME:
        return None
    if re.match(r"mcp[_:.-]", name, re.I):
        return "mcp__server__tool"
    slips = _with_one_dropped(name)
    near = [tool for tool in KNOWN_TOOLS if slips & _with_one_dropped(tool)]
    return min(near, key=lambda tool: loose_name(tool) != loose_name(name), default=None)


def _with_one_dropped(name: str) -> set[str]:
    word = loose_name(name)
    return {word[:index] + word[index + 1 :] for index in range(len(word) + 1)}
