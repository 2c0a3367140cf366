"""This module estimates the fewest tokens in an agent's first request, going by the files on disk."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from agenttop.claude.file_names import INSTRUCTIONS_FILE, PROJECT_INSTRUCTIONS
from agenttop.claude.layout import folders_up
from agenttop.claude.values import read_small
from agenttop.model.types import AgentType, tool_of

# Rounded well down from what release 2.1.358 sends. A tool that is not here may be deferred, and so cost nothing.
TOOL_TOKENS = {"Agent": 1100, "Bash": 750, "Read": 450, "Skill": 400, "Edit": 200, "Write": 130}
EVERY_TOOL_TOKENS = 4500
SYSTEM_TOKENS = 300  # Beside the body of a subagent's definition.
MAIN_SYSTEM_TOKENS = 1200
REMINDER_TOKENS = 150  # The environment, the model and the date.

_WITHOUT_INSTRUCTIONS = ("Explore", "Plan", "fork")  # A fork reads its parent's from the cache.
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_MOST_BYTES = 1 << 20


def least_tokens(text: str) -> int:
    """A word is a token or more."""
    return len(text.split())


def instruction_tokens(config: Path, folder: Path, home: Path) -> int:
    """Count the CLAUDE.md files, without what they import and without rules, which may hold for some paths only."""
    paths = {config / INSTRUCTIONS_FILE}
    for place in folders_up(folder, home):
        paths.update(place / name for name in PROJECT_INSTRUCTIONS)
    texts = set()  # One file may be a link to another.
    for path in paths:
        with suppress(OSError, ValueError):
            texts.add(read_small(path, _MOST_BYTES))
    return sum(least_tokens(_HTML_COMMENT.sub("", text)) for text in texts)


def gets_instructions(definition: AgentType) -> bool:
    """Say whether an agent of this type is certainly given CLAUDE.md."""
    is_spared = definition.scope == "built-in" and definition.name in _WITHOUT_INSTRUCTIONS
    return not (definition.omits_claude_md or is_spared or definition.scope == "session")


def sure_tools(definition: AgentType) -> set[str] | None:
    """Return the tools that an agent of this type certainly has, or None if it has every tool."""
    if definition.tools is not None:
        return set(map(tool_of, definition.tools)) - set(definition.disallowed)
    if definition.scope == "session":
        return set()
    if definition.scope == "built-in" and not definition.can_spawn:
        return {"Read"}
    if definition.disallowed:
        return set(TOOL_TOKENS) - set(definition.disallowed)
    return None
